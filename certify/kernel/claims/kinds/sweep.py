"""A partition of parameter ranges, with a trapping claim's verdict for every value in each part."""

from collections.abc import Iterator
from typing import Any

from flint import fmpq

from certify.kernel.claims.dynamics import RATE, Flow
from certify.kernel.claims.obligations import Key, Role, discharge
from certify.kernel.claims.statement import Kind, Statement
from certify.kernel.claims.wording import ranges
from certify.kernel.errors import InputError, Rejected, expect, expect_pair, expect_table, quote
from certify.kernel.expressions.graph import bit_set
from certify.kernel.expressions.numbers import read_canonical, read_number, write_number
from certify.kernel.goals.checker import Checker
from certify.kernel.theorems import phrases
from certify.kernel.theorems.finding import Finding, Verdict
from certify.kernel.theorems.phrases import Phrase, number, words
from certify.kernel.theorems.propositions import (
    POINTS,
    Definition,
    Domain,
    Exists,
    ForAll,
    Not,
    Open,
    Proposition,
    fact,
)

from .trapping import Trapping

Part = dict[str, tuple[fmpq, fmpq]]
VERDICTS = ("proved", "refuted", "undefined", "undecided")


def narrowed(statement: Statement, part: Part) -> Statement:
    """The trapping claim with the swept ranges replaced by `part`."""
    tables = {key: dict(statement.data.get(key, {})) for key in ("parameters", "family")}
    for name, ends in part.items():
        tables[statement.sections[name]][name] = list(map(write_number, ends))
    claim = {key: value for key, value in statement.claim.items() if key in ("strict", "rate")}
    return statement.replace(**tables, claim={"kind": "trapping", **claim})


def whole(claim: Trapping, names: list[Any]) -> Part:
    system = claim.system
    for name in names:
        if expect(name, str, "over") not in system.ends or name in system.state:
            raise InputError(f"cannot sweep {quote(name)}: it has no range [low, high] in [parameters] or [family]")
        if name not in system.index:
            raise InputError(f"cannot sweep {name}: the ends of its range must be rational numbers")
    return {name: system.on_box.box[system.index[name]] for name in names}


def leaves(root: Part, tree: object) -> Iterator[tuple[str, Part]]:
    """Each entry cuts the first open part in two, or gives its verdict. So the parts tile `root`."""
    pending = [root]
    for entry in expect(tree, list, "claim.parts"):
        if not pending:
            raise Rejected("claim.parts goes on after the last part")
        part = pending.pop()
        if type(entry) is str and entry in VERDICTS:
            yield entry, part
            continue
        name, text = expect_pair(entry, "claim.parts")
        if (
            expect(name, str, "claim.parts") not in part
            or not part[name][0] < (cut := read_canonical(text)) < part[name][1]
        ):
            raise Rejected(f"claim.parts: the cut {quote(entry)} is not inside its part")
        pending += [part | {name: (cut, part[name][1])}, part | {name: (part[name][0], cut)}]
    if pending:
        raise Rejected("claim.parts leaves a part without a verdict")


def refute_throughout(checker: Checker, claim: Trapping, part: Part, proof: dict[str, Any]) -> None:
    """A witness with `steps` fails on the whole box between its two ends, and that box must span the part."""
    wall = claim.refute(checker, proof).obligation.key.wall
    system = claim.system
    witness = expect_table(proof["witness"], "witness", ("point", "to", "steps"))
    ends = [{n: read_number(x) for n, x in end.items()} for end in (witness["point"], witness["point"] | witness["to"])]
    if any((ends[0][name], ends[1][name]) != part[name] for name in part):
        raise Rejected("the witness does not span its part")
    # A boundary that moves with a swept constant must cross the segment for each of its values.
    if isinstance(claim.dynamics, Flow) and wall and wall.number:
        slack = claim.region.slacks[wall.number - 1]
        if slack.variables & bit_set(system.index[name] for name in part):
            for end, node in zip(ends, (slack, -slack), strict=True):
                box = tuple(part.get(name, (end[name],) * 2) for name in system.coordinates)
                checker.require_signs([(node, False)], box, "the boundary may miss the witness")


def joined(parts: list[tuple[str, Part]]) -> list[tuple[str, Part]]:
    """Makes one part of consecutive ones that have the same verdict and share a whole face."""
    result: list[tuple[str, Part]] = []
    for verdict, part in parts:
        while result and result[-1][0] == verdict:
            last = result[-1][1]
            names = [name for name in part if part[name] != last[name]]
            if len(names) != 1 or last[names[0]][1] != part[names[0]][0]:
                break
            part = part | {names[0]: (result.pop()[1][names[0]][0], part[names[0]][1])}
        result.append((verdict, part))
    return result


def verify(statement: Statement, proof: dict[str, Any], checker: Checker) -> Finding:
    claim = expect_table(statement.claim, "claim", ("kind", "strict", "over", "parts"), ("rate",))
    base = Trapping(narrowed(statement, {}))
    root = whole(base, expect(claim["over"], list, "claim.over"))
    parts = list(leaves(root, claim["parts"]))
    ends = [end for name in root for end in base.system.bounds[name]]
    discharge(checker, base.system.conditions(Key("setup"), Role.SETUP, ends, base.system.on_box), {})
    decided = [(verdict, part) for verdict, part in parts if verdict != Verdict.UNDECIDED]
    proofs = expect_table(proof, "proof", [str(k) for k in range(1, len(decided) + 1)])
    if not decided or not root:
        raise Rejected("the sweep decides nothing")
    for k, (verdict, part) in enumerate(decided, 1):
        if (own := expect(proofs[str(k)], dict, "proof")).get("verdict") != verdict:
            raise Rejected(f"proof {k} needs the verdict {verdict}")
        if verdict == Verdict.PROVED:
            Trapping(narrowed(statement, part)).confirm(checker, own)
        else:
            refute_throughout(checker, Trapping(narrowed(statement, part)), part, own)
    return _finding(base, joined(parts))


def _finding(base: Trapping, parts: list[tuple[str, Part]]) -> Finding:
    statement = base.statement
    others = len(statement.family) + len(statement.ranged) > len(parts[0][1])
    conclusion: list[Proposition] = [Definition(words("the claim holds on given ranges"), base.assertion())]
    counts = []
    for verdict in VERDICTS:
        if rows := [_row(part) for own, part in parts if own == verdict]:
            conclusion.append(_meaning(verdict, rows, others))
            counts.append(f"{len(rows)} {verdict}")
    listed = [{"verdict": v, "ranges": {n: list(map(write_number, ends)) for n, ends in p.items()}} for v, p in parts]
    headline = words("a split of the ranges, not the claim itself (parts: {counts})", counts=", ".join(counts))
    return Finding(Verdict.PROVED, conclusion, {"parts": listed}, headline=headline)


def _row(part: Part) -> Phrase:
    return phrases.joined(ranges({name: (number(low), number(high)) for name, (low, high) in part.items()}))


def _meaning(verdict: str, rows: list[Phrase], others: bool) -> Proposition:
    """`others` says whether some range is not swept. A failure is shown for only one value in such a range."""
    parts = Domain(words("{verdict} part below", verdict=verdict))
    values = Domain(words("single value in it, held fixed"))
    if verdict == Verdict.PROVED:
        return ForAll(parts, fact("the claim holds with the ranges narrowed to the part", rows))
    if verdict == Verdict.UNDECIDED:
        return ForAll(parts, Open(fact("the claim holds", rows)))
    if verdict == Verdict.REFUTED:
        return ForAll(parts, ForAll(values, Not(fact("the claim holds", rows))))
    undefined = "the system as written is undefined (a power whose exponent is swept needs a base of at least 0)"
    somewhere = Exists(POINTS, fact(undefined, rows))
    if others:
        somewhere = Exists(Domain(words("values in the other ranges"), plural=True), somewhere)
    return ForAll(parts, ForAll(values, somewhere))


KIND = Kind(verify, [RATE], asked=["strict", "rate"])
