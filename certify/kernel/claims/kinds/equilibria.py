"""The equilibria in a region: each exists, is alone in its box, and no other lies outside the listed boxes."""

from itertools import chain, combinations
from typing import Any

from certify.kernel.claims.dynamics import F_OF_X, G_OF_X, RATE, dynamics_of
from certify.kernel.claims.frames import inside, meet, read_box
from certify.kernel.claims.obligations import discharge
from certify.kernel.claims.principles.contraction import Contraction
from certify.kernel.claims.principles.stability import Stability
from certify.kernel.claims.principles.zeros import Zeros
from certify.kernel.claims.scope import Scope
from certify.kernel.claims.statement import Kind, Statement
from certify.kernel.claims.system import System
from certify.kernel.claims.wording import field_is_defined, ranges
from certify.kernel.errors import InputError, Rejected, expect, expect_pair, expect_table
from certify.kernel.expressions.numbers import ZERO, read_canonical, read_number, write_number
from certify.kernel.goals.checker import Checker
from certify.kernel.goals.goal import Box
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import Phrase, joined, number, relation, symbol, words
from certify.kernel.theorems.propositions import Definition, Open, Proposition, fact

from . import runs
from .trapping import Trapping, trapping_claim

MAX_VARIABLES = 500
MEANINGS = {
    "stable": "runs that start near enough stay near and tend to it",
    "unstable": "some runs from arbitrarily near, perhaps from outside {T}, move away",
}


def require_fixed_system(statement: Statement) -> None:
    if statement.form not in ("dynamics", "map"):
        raise InputError("equilibria need [dynamics] or a [map]")
    if varying := [*statement.family, *statement.ranged]:
        place = f"{statement.sections[varying[0]]}.{varying[0]}"
        raise InputError(f"{place}: equilibria move with it, so give it one value in [parameters]")
    if len(statement.field) > MAX_VARIABLES:
        raise InputError(f"equilibria are found for at most {MAX_VARIABLES} variables")


def zeros_in_hull(checker: Checker, statement: Statement, hull: object) -> Zeros:
    """The same region inside a box with rational ends, so that the variables are the coordinates.

    `hull` gives those ends for each variable whose bounds are not rational; its bounds become constraints.
    Variables are in the order of their names, so that the order of keys means nothing.
    """
    require_fixed_system(statement)
    given = Scope(statement)
    ends = expect_table(hull, "hull", [name for name in given.state if name not in given.index])
    region, constraints = dict(statement.data["region"]), list(map(str, statement.constraints))
    for name, pair in sorted(ends.items()):
        (low, high), (a, b) = given.ends[name], map(read_number, expect_pair(pair, "hull"))
        signs = [(low - a, False), (high - low, False), (b - high, False)]
        checker.require_signs(signs, given.on_box.box, "the bounds are reversed, or the hull is too small")
        constraints += [f"{name} >= {region[name][0]}", f"{name} <= {region[name][1]}"]
        region[name] = pair
    field = {statement.form: dict(sorted(statement.data[statement.form].items()))}
    return Zeros(System(statement.replace(region=region, constraints=constraints, **field)))


def write_box(statement: Statement, box: Box) -> dict[str, list[str]]:
    ends = dict(zip(sorted(statement.region), box, strict=True))
    return {name: list(map(write_number, ends[name])) for name in statement.region}


def _require_canonical(value: object) -> None:
    if isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            _require_canonical(entry)
    else:
        read_canonical(value)


def _isolate(checker: Checker, zeros: Zeros, boxes: list[Box], proofs: object) -> list[Box]:
    """The boxes are disjoint and hold one zero each. Returns for each a larger box that holds no other."""
    entries, surroundings = expect(proofs, list, "equilibria"), []
    if len(entries) != len(boxes):
        raise Rejected("each equilibrium needs one proof")
    for box, entry in zip(boxes, entries, strict=True):
        hints = expect_table(entry, "equilibrium", ("around", "unique", "exists"), ("stability",))
        surroundings.append(around := read_box(zeros.system, hints["around"]))
        if not inside(box, around):
            raise Rejected("an equilibrium's box is not inside the box where it is unique")
        discharge(checker, zeros.unique(around, hints["unique"]), hints["unique"]["goals"])
        discharge(checker, list(zeros.exists(checker, box, hints["exists"])), hints["exists"]["goals"])
    for first, second in combinations(boxes, 2):
        checker.check_time()
        if meet(first, second):
            raise Rejected("the boxes of two equilibria meet")
    return surroundings


def _label(
    checker: Checker, statement: Statement, zeros: Zeros, boxes: list[Box], proofs: list[dict[str, Any]]
) -> tuple[list[Proposition], list[str | None]]:
    """The sentences about stability, and the label of each equilibrium."""
    labels: list[str | None] = [None] * len(boxes)
    if not any("stability" in proof for proof in proofs):
        return [], labels
    dynamics = dynamics_of(zeros.system)
    for k, (box, proof) in enumerate(zip(boxes, proofs, strict=True)):
        if "stability" in proof:
            stability = Stability(dynamics, box, proof["stability"])
            discharge(checker, chain(dynamics.setup(), stability.obligations()), proof["stability"].get("goals", {}))
            labels[k] = stability.label
    sentences: list[Proposition] = []
    for label, meaning in MEANINGS.items():
        if rows := [_row(statement, box) for box, own in zip(boxes, labels, strict=True) if own == label]:
            text = "under {motion}, the equilibrium in each of these boxes is {label}, in that {meaning}"
            sentences.append(fact(text, rows, motion=dynamics.formula, label=label, meaning=words(meaning)))
    return sentences, labels


def convergence_claim(statement: Statement) -> Statement:
    return statement.claiming("runs", converges=True, rate=statement.get(RATE))


def _converge(checker: Checker, statement: Statement, contraction: Contraction, proof: object) -> list[Proposition]:
    """Banach's theorem, for a contraction of a convex trapping region."""
    hints = expect_table(proof, "contraction", ("strict", "trapping", "goals"))
    discharge(checker, contraction.obligations(), hints["goals"])
    trapping = Trapping(trapping_claim(statement, hints["strict"], statement.get(RATE)))
    if trapping.confirm(checker, hints["trapping"]) is None:
        raise Rejected("a contraction needs a convex region")
    converges = "the step {step} maps {T} into {T}, and every run that starts in {T} converges to the equilibrium"
    shrinks = "each step multiplies the distance to it by at most {factor}, in the norm"
    return [
        fact(converges, step=trapping.dynamics.formula),
        fact(shrinks, [contraction.norm()], factor=contraction.factor),
    ]


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    converging = "contraction" in statement.claim
    claim = expect_table(statement.claim, "claim", ("kind", "equilibria", "undecided"), ("rate", "contraction"))
    expect_table(proof, "proof", ("hull", "goals", "equilibria", "contraction" if converging else "cover"), ("runs",))
    _require_canonical([claim["equilibria"], claim["undecided"], claim.get("contraction", [])])
    zeros = zeros_in_hull(checker, statement, proof["hull"])
    discharge(checker, chain(zeros.system.well_formed(), zeros.system.defined()), proof["goals"])
    boxes, undecided = (
        [read_box(zeros.system, box) for box in expect(claim[key], list, key)] for key in ("equilibria", "undecided")
    )
    surroundings = _isolate(checker, zeros, boxes, proof["equilibria"])
    conclusion = _census(statement, boxes, undecided)
    facts: dict[str, Any] = {"equilibria": [write_box(statement, box) for box in boxes], "complete": not undecided}
    facts["undecided"] = [write_box(statement, box) for box in undecided]
    labelled, facts["stability"] = _label(checker, statement, zeros, boxes, proof["equilibria"])
    conclusion += labelled
    if "runs" in proof:
        attraction = runs.verify(convergence_claim(statement), expect(proof["runs"], dict, "runs"), checker)
        if attraction.verdict is not Verdict.PROVED:
            raise Rejected("the section on runs does not prove convergence")
        conclusion += attraction.conclusion
        facts["convergence"] = attraction.facts
    if not converging:
        zeros.cover(checker, [*surroundings, *undecided], proof["cover"])
    elif len(boxes) == 1:
        contraction = Contraction(zeros, claim["contraction"])
        conclusion += _converge(checker, statement, contraction, proof["contraction"])
        facts["contraction"] = {"factor": write_number(contraction.factor), "norm": str(contraction.norm())}
    else:
        raise Rejected("a contraction needs a trapping region and one equilibrium")
    return Finding(Verdict.PROVED, conclusion, facts, headline=_headline(len(boxes), bool(undecided)))


def _headline(count: int, incomplete: bool) -> Phrase:
    amount = "1 equilibrium" if count == 1 else f"{count} equilibria"
    if incomplete:
        return words("{amount} enclosed, and the list is not shown to be complete", amount=amount)
    return words("{T} holds exactly {amount}" if count else "{T} holds no equilibrium", amount=amount)


def _census(statement: Statement, boxes: list[Box], undecided: list[Box]) -> list[Proposition]:
    equation = relation(G_OF_X, "=", symbol("x")) if statement.form == "map" else relation(F_OF_X, "=", number(ZERO))
    meaning = Definition(words("a point {x} of {T} is an equilibrium"), fact("{equation}", equation=equation))
    found: list[Proposition] = [field_is_defined(statement), meaning]
    if boxes:
        which = "each of these disjoint boxes" if len(boxes) > 1 else "this box"
        found.append(fact("{which} holds exactly one", [_row(statement, box) for box in boxes], which=which))
    other = "other equilibrium" if boxes else "equilibrium"
    if not undecided:
        return [*found, fact("there is no {other} in {T}", other=other)]
    rest = fact("any {other} lies in an undecided box", [_row(statement, box) for box in undecided], other=other)
    return [*found, Open(fact("the list is complete")), rest]


def _row(statement: Statement, box: Box) -> Phrase:
    ends = dict(zip(sorted(statement.region), box, strict=True))
    return joined(ranges({name: (number(ends[name][0]), number(ends[name][1])) for name in statement.region}))


KIND = Kind(verify, [RATE], asked=[])
