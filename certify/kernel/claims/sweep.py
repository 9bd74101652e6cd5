"""A partition of parameter ranges, with a trapping claim's verdict for every value in each part."""

from collections.abc import Iterator
from typing import Any

from flint import fmpq

from certify.kernel.errors import InputError, Rejected, expect, expect_pair, expect_table, quote
from certify.kernel.expressions.graph import bit_set
from certify.kernel.expressions.numbers import read_canonical, read_number, write_number
from certify.kernel.goals.checker import Checker

from . import trapping
from .finding import Finding, Verdict
from .statement import Statement
from .system import Role, discharge
from .trapping import Trapping

Part = dict[str, tuple[fmpq, fmpq]]
MEANINGS = {
    "proved": "the claim holds with the ranges narrowed to the part",
    "refuted": "the claim is false for each single value in the part, held fixed",
    "undefined": "for each single value in the part, the system as written is undefined somewhere in T "
    "(a power whose exponent is swept needs a base >= 0, even at integers)",
    "undecided": "nothing is claimed",
}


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
        if type(entry) is str and entry in MEANINGS:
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
    claim.refute(checker, proof)
    system = claim.system
    witness = expect_table(proof["witness"], "witness", ("point", "to", "steps"))
    ends = [{n: read_number(x) for n, x in end.items()} for end in (witness["point"], witness["point"] | witness["to"])]
    if any((ends[0][name], ends[1][name]) != part[name] for name in part):
        raise Rejected("the witness does not span its part")
    # A boundary that moves with a swept constant must cross the segment for each of its values.
    for k, slack in enumerate(system.slacks, 1):
        if proof["goal"] == f"inward constraint {k}" and slack.variables & bit_set(system.index[n] for n in part):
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
    parts = list(leaves(whole(base, expect(claim["over"], list, "claim.over")), claim["parts"]))
    ends = {f"{statement.sections[n]}.{n}[{k}]" for n in claim["over"] for k in (1, 2)}
    written = {where: term for where, term in base.system.bound_terms.items() if where in ends}
    discharge(checker, base.system.conditions("setup", Role.SETUP, written, base.system.on_box), {})
    decided = [(verdict, part) for verdict, part in parts if verdict != Verdict.UNDECIDED]
    proofs = expect_table(proof, "proof", [str(number) for number in range(1, len(decided) + 1)])
    if not decided or not claim["over"]:
        raise Rejected("the sweep decides nothing")
    for number, (verdict, part) in enumerate(decided, 1):
        if (own := expect(proofs[str(number)], dict, "proof")).get("verdict") != verdict:
            raise Rejected(f"proof {number} needs the verdict {verdict}")
        if verdict == Verdict.PROVED:
            trapping.verify(narrowed(statement, part), own, checker)
        else:
            refute_throughout(checker, Trapping(narrowed(statement, part)), part, own)
    listed = [(v, {name: list(map(write_number, ends)) for name, ends in part.items()}) for v, part in joined(parts)]
    conclusion = ["The claim under study, which is not asserted for the whole ranges:"]
    conclusion += [f"    {line}" for line in base.assertion()]
    for verdict, meaning in MEANINGS.items():
        rows = [", ".join(f"{a} <= {n} <= {b}" for n, (a, b) in ranges.items()) for v, ranges in listed if v == verdict]
        conclusion += [f"{verdict.capitalize()} parts, where {meaning}:", *(f"    {row}" for row in rows)] * bool(rows)
    return Finding(Verdict.PROVED, conclusion, [], {"parts": [{"verdict": v, "ranges": r} for v, r in listed]})
