"""Answers about inequalities, rates, sweeps, equilibria and games that one check alone stands against."""

from functools import partial

from .forging import granting_all_but, rejects, stated

PROVED, PULLED = {"verdict": "proved", "goals": {}}, {"x": "-x"}
holds = partial(stated, "holds", holds=["x <= 1"])
trapping = partial(stated, "trapping", dynamics=PULLED, strict=True)


def witness(goal, verdict="refuted", **hints):
    return {"verdict": verdict, "goal": goal, "witness": {"point": {"x": "-1"}} | hints}


test_inequalities = rejects(
    [
        (holds(holds=[]), {"holds": PROVED}, "there is no inequality"),
        (holds(rate="1"), {"holds": PROVED}, "unknown key 'rate'"),
        (holds(), {"holds": PROVED | {"verdict": "undecided"}}, "need the verdict proved"),
        (holds(constraints=["x >= 2"]), {"holds": PROVED | {"inside": {"x": "0"}}}, "inside"),
        (holds(constraints=["log(x) <= 0"]), {"holds": PROVED | {"inside": {"x": "1"}}}, "region.constraints[1]"),
        (holds(holds=["x + 0*log(x) > 0"]), {"holds": witness("holds 1")}, "may be undefined at the witness"),
        (
            holds(holds=["x > 0"], constraints=["x >= 0.5"]),
            {"holds": witness("holds 1", zero="x + 1")},
            "may be outside the region",
        ),
        (trapping(holds=["x > 0"]), PROVED, "claim.holds has no proof"),
        (trapping(holds=["x > 0"]), PROVED | {"holds": witness("holds 1")}, "unknown key"),
        (trapping(dynamics={"x": "x"}, region={"x": (-1, "1 + 0*log(0)")}), witness("inward x low"), "undefined"),
        (trapping(steps=3), PROVED, "unknown key 'steps'"),
        (trapping(), PROVED | {"verdict": "undecided"}, "unknown verdict"),
        (stated("bound"), {"holds": PROVED}, "'expression' is missing"),
        (stated("bound", expression="y"), {"holds": PROVED}, "unknown name"),
        (stated("bound", expression="x", greatest=["0", "0"]), {"holds": PROVED}, "unknown key 'greatest'"),
        (stated("bound", expression="x"), {"holds": witness("holds 1")}, "needs the verdict undefined"),
        (stated("bound", expression="x", least=["0", "0"], greatest=["1", "1"]), {"holds": PROVED}, "is missing"),
    ]
)

rate = partial(stated, "rate", dynamics={"x": "0"}, strict=True)
BRACKET = {"safe_rates": "bracketed", "proved_rate": "1", "refuted_rate": "2"}
POLE = witness("defined dynamics.x #1", "undefined")

test_rates = rejects(
    [
        (rate(safe_rates="all"), {"safe": PROVED, "goals": {}}, "step x"),
        (rate(safe_rates="all"), {"safe": witness("step x low"), "goals": {}}, "needs the verdict proved"),
        (rate(safe_rates="most"), {}, "must be bracketed, all or some"),
        (rate(safe_rates="all", proved_rate="1"), {"safe": PROVED, "goals": {}}, "unknown key 'proved_rate'"),
        (rate(safe_rates="some", strict=False), {"tangent": witness("inward x low"), "goals": {}}, "curved constraint"),
        (rate(safe_rates="some"), {"flow": witness("inward x low", "proved"), "goals": {}}, "unknown verdict"),
        (rate(dynamics={"x": "0*log(x)"}, **BRACKET), {"safe": PROVED, "unsafe": POLE}, "needs the verdict refuted"),
    ]
)

sweep = partial(stated, "sweep", dynamics={"x": "p - x"}, parameters={"p": (0, 2)}, strict=True, over=["p"])

test_sweeps = rejects(
    [
        (sweep(parts=["proved"], over=["q"]), {"1": PROVED}, "cannot sweep"),
        (sweep(parts=["proved"], over=[]), {"1": PROVED}, "decides nothing"),
        (sweep(parts=["undecided"]), {}, "decides nothing"),
        (sweep(parts=["proved", "proved"]), {"1": PROVED}, "goes on after the last part"),
        (sweep(parts=[["p", "0.5"], "proved"]), {"1": PROVED}, "without a verdict"),
        *((sweep(parts=[["p", cut], "undecided", "proved"]), {"1": PROVED}, "not inside its part") for cut in "023"),
        (sweep(parts=[["x", "0"], "undecided", "proved"]), {"1": PROVED}, "not inside its part"),
        (sweep(parts=["rejected"]), {"1": PROVED}, "claim.parts"),
        (sweep(parts=["refuted"]), {"1": PROVED}, "proof 1 needs the verdict refuted"),
    ]
)


def equilibria(field=PULLED, **changes):
    origin = {name: ["0", "0"] for name in field}
    return stated("equilibria", **{"dynamics": field, "equilibria": [origin], "undecided": []} | changes)


def census(names="x", cover=(1,), around=("-1", "1"), weight="1", **stability):
    unit = [{name: "1"} for name in names]
    own = {"around": {name: list(around) for name in names}}
    own["unique"] = {"matrix": unit, "weights": dict.fromkeys(names, "1"), "goals": {}}
    own["exists"] = {"point": dict.fromkeys(names, "0"), "matrix": [{name: weight} for name in names], "goals": {}}
    if stability:
        own["stability"] = {"matrix": unit, "euclidean": True} | stability
    return {"hull": {}, "goals": {}, "equilibria": [own], "cover": list(cover)}


BANACH = {key: value for key, value in census().items() if key != "cover"}
BANACH["contraction"] = {"strict": True, "trapping": PROVED | {"inside": {"x": "0"}}, "goals": {}}
ESCAPES = {"verdict": "refuted", "run": {"from": {"x": "1"}, "fails": "leaves", "steps": 1}}

test_equilibria = rejects(
    [
        (equilibria(parameters={"w": (0, 1)}), census(), "equilibria move with it"),
        (equilibria(constraints=["0*log(x) >= 0"]), census(), "region.constraints[1]"),
        (equilibria({"x": "x - 2"}), census(weight="0"), "singular"),
        (equilibria({"x": "x - x**2"}), census(around=("0", "0.1")), "not inside box"),
        *((equilibria(), census(cover=[number]), "not inside box") for number in (0, 2)),
        (equilibria({"x": "x - x**2"}), census(cover=[]), "leaves a piece open"),
        (equilibria(), census(growing=1), "row 1"),
        (equilibria({"x": "y", "y": "-x"}), census("xy", growing=0), "row 1"),
        (equilibria(), census(growing=-1), "growing directions"),
        (equilibria(), census(growing=1, euclidean=False), "growing directions"),
        (equilibria({"x": "x"}, rate="-pi/4"), census(growing=0), "positive claim.rate"),
        (equilibria(rate="1.9", contraction={"factor": "0.5", "matrix": [{"x": "0"}]}), BANACH, "singular"),
        (equilibria({"x": "x"}, rate="1"), census() | {"runs": ESCAPES}, "does not prove convergence"),
        (
            equilibria(rate="1", constraints=["x**3 <= 1"], contraction={"factor": "0.5", "weights": {"x": "1"}}),
            BANACH,
            "needs a convex region",
        ),
    ]
)

FEASIBLE = PROVED | {"counterexamples": {}}
REFUTED = {"verdict": "refuted"}
RISK = {"schedule": "1/(t + 1)", "subgaussian": "0.1"}


def game(utility="x", conditions="smooth weak", **changes):
    entries = {"utilities": {"x": utility, "y": "y"}, "region": {"x": (0, 1), "y": (0, 1)}}
    entries |= {"targets": {"x": "0", "y": "0"}, "feasible": True, "equilibrium": {"x": ["0", "0"], "y": ["0", "0"]}}
    entries |= {"conditions": dict.fromkeys(conditions.split(), True)} | changes
    return stated("qos", **{key: value for key, value in entries.items() if value is not None})


def alarm(corner="0.5", **changes):
    return game(**RISK | changes, alarm={"corner": {"x": corner, "y": "0.5"}, "risk": "0.5"})


def rising(offset="-9", **slopes):
    barrier = {"covers": ["x high", "y high"], "times": [0], "start": "-1", "leaks": []}
    barrier["terms"] = [{"slopes": slopes, "offsets": {"0": offset}}]
    barrier["tail"] = {"span": "1", "size": "1.1", "depth": "9", "excess": "1"}
    return FEASIBLE | {"alarm": {"barriers": [barrier], "anchor": {"x": "0", "y": "0"}, "goals": {}}}


test_games = rejects(
    [
        (game(conditions=""), FEASIBLE, "needs the condition weak"),
        (game("x + 0.1", "smooth weak zero"), FEASIBLE, "zero x high"),
        (game("Abs(x - 0.5)"), FEASIBLE, "smooth"),
        (game("Abs(x - 0.5)", "smooth", feasible=False, equilibrium=None), FEASIBLE | REFUTED, "smooth utilities.x"),
        (game("x + y - y**2"), FEASIBLE, "weak x y"),
        (game(targets={"x": "y", "y": "0"}), FEASIBLE, "cannot depend on y"),
        (game(family={"k": (0, 1)}), FEASIBLE, "needs one value"),
        (game(rate="1"), FEASIBLE, "unknown key 'rate'"),
        (game(feasible=False), FEASIBLE | REFUTED, "unknown key 'equilibrium'"),
        (game(schedule="1"), FEASIBLE, "needs both keys"),
        (alarm("1"), rising(x="20"), "below the greatest actions"),
        (game(schedule="1", alarm={"corner": {}, "risk": "0"}), rising(), "needs a schedule and subgaussian"),
        (game(subgaussian="1", alarm={"corner": {}, "risk": "0"}), rising(), "needs a schedule and subgaussian"),
        (alarm(), rising(x="-20"), "must rise in one variable"),
        (alarm(), rising(x="20", y="20"), "must rise in one variable"),
        (alarm(), rising("-8", x="20"), "must be deep at 0"),
    ]
)


def test_the_risk_of_an_alarm_states_its_bound_on_the_errors():
    statement = alarm()
    statement["claim"]["noise"] = "0.125"
    finding = granting_all_but("no such label", statement, rising(x="20"))
    assert any("<= 0.125" in str(line) for line in finding.lines())
