"""Proofs of safety, and runs, that one check alone stands against."""

from functools import partial

from tests.kernel.claims.forging import rejects, stated, where

runs = partial(stated, "runs")
STAYS, MISSES = ["stays"], ["misses", 1, 0]
HALVING, STILL, AT_0, AT_1 = {"x": "x/2"}, {"x": "0"}, {"x": (0, 0)}, {"x": (1, 1)}
ORIGIN, PAIR = {"x": ["0", "0"]}, {"x": "x/2", "y": "y/2"}


def safety(*steps, **more):
    return {"verdict": "proved", "safety": {"steps": list(steps), "goals": {}, **more}}


def cover(count, *rows, window=None):
    return safety(["cover", window or {}, count, [0, 0], list(rows)])


def drift(inequality="x <= 1", factor="1", loss="0"):
    return safety(["drift", inequality, factor, loss], STAYS)


def inside(box, solved=None, cell=1):
    return safety(STAYS, inside={"cell": cell, "box": box, "solved": solved or {}, "faces": {}})


test_statements = rejects(
    [
        (runs(dynamics=STILL, steps=3), safety(STAYS), "a flow takes no steps"),
        (runs(map=HALVING, region={"x": (0, "x")}), safety(STAYS), "cannot depend on x"),
        (runs(map=HALVING, parameters={"w": (0, "x")}), safety(STAYS), "cannot depend on x"),
        (runs(map=HALVING, region={"x": (0, 1), "y": (0, 1)}), safety(STAYS), "unknown key 'y'"),
        (runs(map={"pi": "0"}), safety(STAYS), "the name is taken"),
        (runs(map=HALVING, steps=0), safety(STAYS), "expected a whole number"),
        (runs(map=HALVING, steps=3, goal=AT_0), safety(STAYS), "stay in the region for ever"),
        (runs(map=HALVING, until_exit=True, converges=True), safety(), "stay in the region for ever"),
        (runs(map=HALVING, strict=True), safety(STAYS), "unknown key 'strict'"),
        (runs(map=HALVING) | {"start": []}, safety(STAYS), "needs a cell"),
        (runs(map=HALVING), safety(STAYS) | {"verdict": "refuted"}, "unknown verdict"),
        (runs(map=HALVING), safety(STAYS) | {"goal": {}}, "unknown key 'goal'"),
        (runs(dynamics={"x": "x"}, rate="-pi/4"), safety(STAYS), "positive claim.rate"),
        (runs(map=HALVING, constraints=["0*log(x) >= 0"], start=AT_1), safety(STAYS), "region.constraints[1]"),
        (runs(map=HALVING, start=AT_0 | where("log(x) < 9")), inside({}), "start.constraints[1]"),
        (runs(map=HALVING, avoid=where("log(x) > 9")), safety(STAYS, MISSES), "avoid.constraints[1]"),
        (runs(map=HALVING, goal=where("log(x) < 9")), safety(STAYS) | {"goal": {}}, "goal.constraints[1]"),
    ]
)

test_starts = rejects(
    [
        (runs(map=HALVING, start=where("x**2 < 0")), safety(STAYS), "nothing shows that the start has a point"),
        (runs(map=HALVING, start=where("x == 0", "x > 0")), inside({}, {"x": "0"}), "meets 3"),
        (runs(map=HALVING, start=where("x <= 1")), inside({}, {"x": "sqrt(x)"}), "solved variable may be undefined"),
        (runs(map=HALVING, start={"x": (0, "pi")}), inside(ORIGIN), "start in box x high"),
        (runs(map=HALVING, start=where("x**2 < 0")), inside(ORIGIN, cell=0), "no such cell"),
        (runs(map=HALVING, start=AT_1 | where("x == 0")), inside({}, {"x": "0"}), "meets 1"),
        (runs(map=HALVING, start=AT_0 | where("x == 1")), inside({}, {"x": "1"}), "meets 2"),
    ]
)

test_cuts = rejects(
    [
        (runs(dynamics=STILL, start=AT_1, avoid=AT_1), safety(["darboux", "x <= 0", "0"], STAYS, MISSES), "1 start"),
        (runs(map={"x": "x"}, start=AT_1, avoid=AT_1), safety(["chain", ORIGIN], STAYS, MISSES), "step 1 start"),
        (runs(dynamics=STILL), safety(["darboux", "x <= 1", "unknown"], STAYS), "unknown name"),
        (runs(dynamics={"x": "1"}, start=AT_0), safety(["walls", where("x == 0")], STAYS), "use <= or >="),
        (runs(dynamics={"x": "1"}, start=AT_0), safety(["chain", ORIGIN], STAYS), "this cut is for steps"),
        (runs(map=HALVING), safety(["chain", {"x": ["-1", "pi/4"]}], STAYS), "must be rational"),
        (runs(map=PAIR), safety(["chain", {"x": ["0", "0.5"]}], ["chain", {"x": ["0", "1"]}]), "within those before"),
        (runs(map=PAIR), safety(["chain", {"x": ["0.5", "1"]}], ["chain", {"x": ["0", "1"]}]), "within those before"),
        (
            runs(map=HALVING, constraints=["x <= 1"], start=AT_1),
            safety(["chain", where("0*log(x) >= 0")], STAYS),
            "cut.constraints[2]",
        ),
        (
            runs(map={"x": "x + 1 + 0*log(0.5 - x)"}, start=AT_0, steps=1, until_exit=True),
            safety(["chain", ORIGIN]),
            "step 1 step",
        ),
        (runs(map=HALVING), drift(), "a drift needs"),
        (runs(map=HALVING, steps=5), drift(inequality="x < 1"), "'<'"),
        (runs(map=HALVING, steps=5), drift(factor="0"), "a drift needs"),
        (runs(map=HALVING, steps=5), drift(loss="-1"), "a drift needs"),
        (runs(dynamics={"x": "sqrt(Abs(x))"}, region={"x": (-1, 0)}), safety(STAYS), "stays x high"),
        (runs(dynamics=STILL), safety(["stays", "open"]), "in the closed sense"),
        (runs(dynamics=STILL), safety(["stays", "closed", {"x": "-x"}, 1]), "in the closed sense"),
        (runs(dynamics=STILL), safety(["darboux", "x <= 1", "0"], ["walls", {}], ["stays", "closed"]), "but walls"),
    ]
)

test_covers = rejects(
    [
        (runs(dynamics={"x": "1"}), cover(1, [0, 0, 0]), "a cover needs steps"),
        (runs(map=HALVING, region={"x": (0, "pi")}), cover(1, [0, 0, 0]), "a cover needs steps"),
        (runs(map=HALVING), cover(0), "a cover needs steps"),
        (runs(map=HALVING), cover(1, [0, 0, 0], window=where("x >= 0")), "is a box"),
        (runs(map={"x": "2"}), cover(1, [0, 1, 1], [1, 1, 1]), "does not name"),
        (runs(map={"x": "-2"}), cover(1, [0, -1, -1], [-1, -1, -1]), "does not name"),
        (runs(map=HALVING), cover(1, [0, 0]), "does not name"),
        (runs(map=HALVING), cover(1, [0, 0, False]), "does not name"),
        (runs(map=STILL), cover(2, [0, 1, 0]), "is reversed"),
        (runs(map={"x": "1"}, avoid=where("x >= 1")), cover(1, [0, 0, 0]), "may meet the avoided set"),
        (runs(map=STILL, avoid=where("x >= -2")), cover(1, [0, 0, 0]), "may meet the avoided set"),
        (runs(map=STILL, avoid=where("x == 1")), cover(1, [0, 0, 0]), "may meet the avoided set"),
        (runs(map=STILL, avoid=where("x == -1")), cover(1, [0, 0, 0]), "may meet the avoided set"),
    ]
)


def run(first, fails, verdict="refuted", **more):
    return {"verdict": verdict, "run": {"from": {"x": first}, "fails": fails, **more}}


JUMPS, PUSHED = {"x": "x + 2 + 0*log(1.5 - x)"}, {"map": {"x": "w"}, "parameters": {"w": (-1, 1)}}
NOT_ALLOWED = "constants may not be allowed"

test_runs = rejects(
    [
        (runs(dynamics={"x": "-x"}), run("0.9", "leaves", steps=20, pace="-0.01"), "out of range"),
        (runs(dynamics={"x": "-x"}), run("0.9", "leaves", steps=20, pace="0"), "out of range"),
        (runs(map=HALVING, avoid=AT_0), run("0", 1, steps=-1), "out of range"),
        (runs(**PUSHED), run("0", "leaves", parameters=[[1, {"w": "0"}]]), "from step 0 on"),
        (runs(**PUSHED), run("0", "leaves", parameters=[[-1, {"w": "0"}], [0, {"w": "0"}]]), "from step 0 on"),
        (
            runs(map=HALVING, family={"k": "positive"}, avoid=where("k <= 0")),
            run("0", 1, constants={"k": "0"}),
            NOT_ALLOWED,
        ),
        (
            runs(dynamics={"x": "-x"}, family={"h": (-1, 1)}, rate="h"),
            run("1", "leaves", steps=1, constants={"h": "-1"}),
            NOT_ALLOWED,
        ),
        (
            runs(map={"x": "2*w"}, family={"k": (0, 1)}, parameters={"w": ("k", 0)}),
            run("0", "leaves", steps=1, constants={"k": "1"}, parameters=[[0, {"w": "0"}]]),
            NOT_ALLOWED,
        ),
        (runs(map=HALVING), run("x + 2", "leaves"), "cannot depend on x"),
        (runs(map=HALVING), run("2", "leaves"), "may not be from the start"),
        (runs(map=HALVING, start=where("x == 0"), avoid=AT_1), run("1", 1), "may not be from the start"),
        (runs(map=HALVING, start=where("0 == x"), avoid=AT_1), run("1", 1), "may not be from the start"),
        (runs(map=HALVING, start=where("0*log(x) >= 0"), avoid=AT_0), run("0", 1), "may not be from the start"),
        (runs(map=HALVING, start=AT_0, avoid=where("0*log(x) >= 0")), run("0", 1), "may not be in the set"),
        (runs(map=JUMPS, start=AT_0, avoid={"x": (2, 3)}, until_exit=True), run("0", 1, steps=1), "not be in the set"),
        (
            runs(map=HALVING, constraints=["0*log(x) >= 0"], start=AT_0, avoid=AT_0, until_exit=True),
            run("0", 1),
            "may not be in the set",
        ),
        (runs(map=JUMPS, start=AT_0, until_exit=True), run("0", "undefined", "undefined", steps=1), "may be defined"),
        (
            runs(map={"x": "log(x)"}, constraints=["0*log(x) >= 0"], start=AT_0),
            run("0", "undefined", "undefined"),
            "may be defined",
        ),
        # These solutions end at the time pi/2.
        (runs(dynamics={"x": "1 + x**2"}), run("0", "leaves", steps=1, pace="2"), "may not leave"),
        (runs(dynamics={"x": "-1 - x**2"}), run("0", "leaves", steps=1, pace="2"), "may not leave"),
        (runs(map=HALVING, avoid=AT_0), run("0", 0), "cannot refute"),
        (runs(map=HALVING, avoid=AT_0), run("0", 2), "cannot refute"),
        (runs(map=HALVING, avoid=AT_0), run("0", 1, "proved"), "needs the verdict refuted"),
    ]
)
