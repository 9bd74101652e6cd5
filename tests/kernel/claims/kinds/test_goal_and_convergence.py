"""Proofs and refutations of goals and of convergence that one check alone stands against."""

from fractions import Fraction
from functools import partial

import pytest

from tests.kernel.claims.forging import granting_all_but, rejects, stated, where

converges = partial(stated, "runs", converges=True)
reaches = partial(stated, "runs", goal={"x": (-0.5, 0.5)})
PULLED, HALVING, PAIR = {"x": "-x"}, {"x": "x/2"}, {"x": "-x", "y": "-y"}
UNDEFINED = {"x": "-x + 0*log(x + 0.5)"}
SAFE = {"verdict": "proved", "safety": {"steps": [["stays"]], "goals": {}}}


def chain(*stages, held=False):
    return {"chain": {"held": held, "stages": list(stages)}, "goals": {}}


def goal(*stages, **more):
    return SAFE | {"goal": chain(*stages) | more}


def descent(levels, falls, function="x**2"):
    return {"function": function, "levels": levels.split(), "falls": falls.split()}


def stage(*descents):
    return {"from_start": True, "descents": list(descents)}


def squeeze(time):
    return {"box": {"x": ["-0.5", "0.5"]}, "time": time}


def contraction(names="x", **changes):
    hint = {"box": {}, "matrix": [{name: "1"} for name in names], "euclidean": False, "gap": "0.25", "radius": "0"}
    return SAFE | {"converges": chain() | {"contraction": hint | {"point": dict.fromkeys(names, "0")} | changes}}


def lyapunov(point="0"):
    hint = {"function": "x**2", "weight": "1", "power": 2, "point": {"x": point}}
    return SAFE | {"converges": chain() | {"lyapunov": hint}}


test_goals = rejects(
    [
        (reaches(dynamics=PULLED, goal={"x": ("pi/9", "pi/9")}), goal(), "goal"),
        (reaches(dynamics=PULLED), goal(stage(descent("1 9 0.25", "0.01 0.1"))), "levels rise"),
        (reaches(dynamics=PULLED), goal(stage(descent("1 0.5 0.25", "0.1 -0.01"))), "not positive"),
        (reaches(map=HALVING), goal(stage(descent("1 0.5", "0.25", "x"))), "falls"),
        (reaches(dynamics=UNDEFINED), goal(stage(descent("1 0.25", "0.1"))), "field"),
        *(
            (
                reaches(dynamics=PAIR, goal={x: (-1, 0.5)}),
                goal(stage(descent("2 0.5", "0.1", "x + y"))),
                f"goal {x} high",
            )
            for x in "xy"
        ),
        (reaches(dynamics=UNDEFINED), goal(squeeze("9")), "field"),
        (reaches(dynamics=PULLED), goal(squeeze("1")), "keeps up"),
        (reaches(map=HALVING), goal(squeeze("2")), "keeps up"),
        (reaches(dynamics={"x": "-x", "y": "0"}), goal(periodic={}), "moves"),
        (reaches(dynamics={"x": "Abs(y) + 1", "y": "0"}), goal(periodic={}), "smooth"),
        (
            reaches(map=HALVING),
            {"verdict": "proved", "safety": {"steps": [["chain", {}, {}], ["stays"]], "goals": {}}}
            | {"goal": chain(held=True)},
            "begins with one cell",
        ),
    ]
)


@pytest.mark.parametrize("order", [1, -1])
def test_runs_arrive_when_the_slowest_descent_has_ended(order):
    descents = [descent("1 0.25", "0.07"), descent("1 0.9", "1", "x**4")][::order]
    finding = granting_all_but("falls", reaches(dynamics=PULLED), goal(stage(*descents)))
    assert Fraction(75, 7) <= Fraction(finding.facts["arrival"]) < 11


SADDLE = {"x": "2*y - x - 2*x**3", "y": "2*x - y - 2*y**3"}
CONSTANT = {"dynamics": PULLED, "family": {"k": (-1, 1)}}

test_convergence = rejects(
    [
        (converges(dynamics=SADDLE), contraction("xy"), "row 1"),
        (converges(dynamics=SADDLE), contraction("xy", matrix=[{"x": "1"}, {"x": "1"}]), "singular"),
        (converges(dynamics=SADDLE), contraction("xy", matrix=[{"x": "1"}]), "matrix"),
        (converges(map={"x": "x"}), contraction(gap="-0.5"), "the gap must"),
        (converges(dynamics={"x": "-x"}), contraction(gap="0"), "the gap must"),
        (converges(map=HALVING), contraction(gap="1"), "the gap must"),
        (converges(map=HALVING), contraction(gap="1.9", euclidean=True), "the gap must"),
        (converges(map=HALVING), contraction(radius="-1"), "the gap must"),
        (converges(map=HALVING), contraction(radius="1", point={"x": "pi/9"}), "must be rational"),
        (
            converges(dynamics=PAIR | {"x": "w - x"}, parameters={"w": (0, 0.1)}),
            contraction("xy", radius="0.5"),
            "for all their values",
        ),
        (
            converges(dynamics=PAIR | {"x": "0.1 - x"}),
            contraction("xy", radius="0.01", matrix=[{"x": "1"}, {"y": "100"}]),
            "residual",
        ),
        (converges(**CONSTANT), contraction(point={"x": "0*log(k)"}), "point.x"),
        (converges(**CONSTANT), lyapunov("0*log(k)"), "point.x"),
        (
            converges(dynamics=UNDEFINED, start={"x": (0, 0)}),
            lyapunov() | {"safety": {"steps": [["walls", {"x": ["-0.1", "0.1"]}], ["stays"]], "goals": {}}},
            "defined dynamics.x",
        ),
    ]
)


def recurrence(period=1, start=1, sign="1", **point):
    box = {name: list(ends) if isinstance(ends, tuple) else [ends, ends] for name, ends in point.items()}
    matrix = [{name.strip("_"): sign} for name in point if name.strip("_") in "xy"]
    return {"box": box, "period": period, "matrix": matrix, "start": start}


def stays_out(**hints):
    return {"verdict": "refuted", "goal": {"recurrence": recurrence(**hints), "goals": {}}}


def unsettled(*recurrences):
    listed = [{"recurrence": each, "goals": {}} for each in recurrences]
    return {"verdict": "refuted", "converges": {"recurrences": listed, "goals": {}}}


MOVED = {"dynamics": {"x": "k - x"}, "family": {"j": (0, 1), "k": (0, 1)}}

test_recurrences = rejects(
    [
        (reaches(dynamics=PULLED), stays_out(x="1", sign="0"), "singular"),
        (reaches(dynamics=PULLED), stays_out(x="1", period=0), "a period"),
        (reaches(dynamics={"x": "-2*x"}), stays_out(x="1", period=2), "a period"),
        (reaches(map=PULLED, region={"x": (-1, "pi")}), stays_out(_x="0", period=2), "a period"),
        (reaches(dynamics=PULLED), stays_out(x="1", start=0), "no such cell"),
        (reaches(dynamics={"x": "x*(x - 2)", "y": "-y"}), stays_out(x="2", y="0"), "outside the bounds"),
        (reaches(**MOVED), stays_out(x="1", j="0", k=("0", "1")), "needs one value"),
        (reaches(dynamics={"x": "-k*x"}, family={"k": "positive"}), stays_out(x="1", _k="0"), "constants 1"),
        (reaches(dynamics=PULLED, family={"h": (0, 1)}, rate="h"), stays_out(x="1", h="0"), "positive claim.rate"),
        (reaches(dynamics={"x": "0"}, goal=where("x**2 <= 1")), stays_out(x="1"), "outside 1"),
        (converges(dynamics=PULLED), unsettled(recurrence(x="0")), "moves"),
        (converges(dynamics=PULLED), unsettled(), "one or two"),
        (converges(dynamics=PULLED), unsettled(recurrence(x=("-1", "0")), recurrence(x=("0", "1"))), "boxes meet"),
        (
            converges(**MOVED),
            unsettled(recurrence(x="0", j="0", k="0"), recurrence(x="1", j="0", k="1")),
            "different constants",
        ),
        (
            converges(dynamics=PULLED, family={"k": (0, 1)}, region={"x": (0, "k")}),
            unsettled(recurrence(_x="0", k="0"), recurrence(_x="1", k="0")),
            "apart",
        ),
        (
            converges(dynamics=PULLED, family={"h": (0, 1)}, rate="h"),
            unsettled(recurrence(x="0", h="0"), recurrence(x="1", h="0")),
            "positive claim.rate",
        ),
    ]
)
