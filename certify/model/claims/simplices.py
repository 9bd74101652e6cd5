"""A simplex of n shares as a region in n - 1 variables: the last share is 1 minus the others."""

from typing import Any

from flint import fmpq

from certify.kernel.claims.laws import NOISE
from certify.kernel.claims.statement import Statement
from certify.kernel.claims.system import System
from certify.kernel.errors import InputError, Rejected, expect, quote, suggest
from certify.kernel.expressions.algebra import identical
from certify.kernel.expressions.calculus import is_independent
from certify.kernel.expressions.fractions import equal_as_fractions
from certify.kernel.expressions.numbers import ONE, write_number
from certify.kernel.expressions.syntax import Term, parse
from certify.model.exact.signs import is_proved
from certify.model.exact.sketch import Sketch
from certify.model.reading.lists import names_of, simplex_groups
from certify.model.reading.tables import Tables, form_of

from .built import BuiltStatement

WHERE = "region.simplex"


def with_shares_held(statement: Statement) -> Statement:
    """The statement as it would be if its file used diff or at, which hold each last share fixed."""
    if not isinstance(statement, BuiltStatement) or not statement.simplices:
        return statement
    held = {shares[-1]: _last_share(shares, is_varied=True) for shares in statement.simplices}
    return statement.replace(definitions=statement.data["definitions"] | held)


def require_shares_held(statement: BuiltStatement, term: Term, where: str) -> None:
    """For a term that is no part of the statement, and so cannot change how the last shares are defined."""
    calls = [part for part in term.walk() if part[:2] in (("call", "diff"), ("call", "at"))]
    used = statement.needed_by(call.parts[0] for call in calls)
    for *_, last in statement.simplices:
        if last in used and not is_independent(statement.definitions[last]):
            raise InputError(
                f"{where}: diff and at can hold the last share {quote(last)} fixed only if the problem itself uses "
                "one of them; write the formula out, or give it a name under [definitions]"
            )


def _last_share(shares: list[str], is_varied: bool) -> str:
    rest = " - ".join(["1", *shares[:-1]])
    return f"independent({rest})" if is_varied else rest


def eliminate_shares(data: Tables, simplices: list[Any], is_varied: bool) -> Tables:
    """The kernel's tables `data` without the last share of each simplex. It `is_varied` if diff or at is used."""
    if "utilities" in data:
        raise InputError(f"{WHERE}: the action sets of [utilities] are intervals; give each variable [0, B]")
    form = form_of(data)
    groups = read_simplices(simplices, data[form])
    field, region, definitions = dict(data[form]), dict(data["region"]), dict(data.get("definitions", {}))
    # The statement with all its shares reports any clash of names, before the last shares become definitions.
    Statement(
        data | {form: dict.fromkeys(field, "0"), "region": {name: region.get(name, ["0", "1"]) for name in field}}
    )
    for shares in groups:
        definitions[shares[-1]] = _last_share(shares, is_varied)
        del field[shares[-1]]
    reduced = data | {form: field, "definitions": definitions}
    sketch = Sketch(Statement(reduced | {"region": {name: ["0", "1"] for name in field}}))
    constraints = list(data["constraints"])
    for shares in groups:
        terms = {f"{form}.{name}": parse(data[form][name], f"{form}.{name}") for name in shares}
        _require_kept_sum(shares, terms, sketch)
        *domains, last_domain = (sketch.domain(term, where) for where, term in terms.items())
        if last_domain.difference(*domains):
            # The last entry must be defined too, and the kernel asks that of everything written, even times 0.
            field[shares[-2]] = f"{field[shares[-2]]} + 0*({data[form][shares[-1]]})"
        constraints += _cut(shares, region, sketch)
    return reduced | {"region": region, "constraints": constraints}


def _require_kept_sum(shares: list[str], terms: dict[str, Term], sketch: Sketch) -> None:
    form = sketch.statement.form
    wanted = 1 if form == "map" else 0
    total = sketch.graph.sum([(ONE, sketch.node(term, where)) for where, term in terms.items()])
    for draw in sketch.statement.get(NOISE) or ():
        if draw.law == "categorical":  # exactly one of its names is 1
            *others, last = (sketch.node(Term("name", name), WHERE) for name in draw.names)
            (total,) = sketch.graph.substitute([total], {last.data: sketch.graph.sum([(-ONE, x) for x in others], ONE)})
    goal, own = sketch.graph.node(wanted), sketch.node(Term("name", shares[-1]), WHERE).variables
    try:
        kept, reason = equal_as_fractions(total, goal, own, {}) or identical(total, goal), "that is not an identity"
    except Rejected as error:
        kept, reason = False, str(error)
    if not kept:
        raise InputError(
            f"{WHERE}: the shares {quote(', '.join(shares))} must keep their sum at 1, so their [{form}] entries "
            f"must add up to exactly {wanted} on the simplex, but {reason}. Check the formulas and any "
            "rounded numbers, or leave out the last share and give the region by constraints"
        )


def read_simplices(simplices: list[Any], field: Tables) -> list[list[str]]:
    groups = simplex_groups(simplices, WHERE)
    for name in names_of([name for shares in groups for name in shares], WHERE):
        if name not in field:
            advice = suggest(name, field) or "; write the dynamics of every share, the last one too"
            raise InputError(f"{WHERE}: {quote(name)} is not a variable{advice}")
    if min(map(len, groups)) < 2:
        raise InputError(f'{WHERE}: a simplex needs two or more shares, as in simplex = ["x1, x2, x3"]')
    return groups


def _cut(shares: list[str], region: Tables, sketch: Sketch) -> list[str]:
    """Gives `region` the bounds of the shares that remain, and returns those of the last one as constraints."""
    values = [_share_bounds(name, region.setdefault(name, ["0", "1"]), sketch) for name in shares]
    lows, highs = ([end for end in ends if end is not None] for ends in zip(*values, strict=True))
    if sum(lows) > 1 or (len(highs) == len(shares) and sum(highs) < 1):
        raise InputError(
            f"{WHERE}: the region is empty: within their bounds, {quote(', '.join(shares))} cannot sum to 1"
        )
    floor, ceiling = region.pop(shares[-1])
    if len(shares) == len(lows) == len(highs) == 2:
        ends = max(lows[0], 1 - highs[1]), min(highs[0], 1 - lows[1])
        region[shares[0]] = list(map(write_number, ends))
        return []
    if len(lows) == len(shares) and values[-1][1] == 1:  # the other floors imply the ceiling
        return [f"{shares[-1]} >= {floor}"]
    return [f"{shares[-1]} >= {floor}", f"{shares[-1]} <= {ceiling}"]


def _share_bounds(name: str, ends: list[str], sketch: Sketch) -> tuple[fmpq | None, fmpq | None]:
    """The bounds of a share, where they are rational. A floor below 0 would let the region leave the simplex."""
    where = f"region.{name}"
    low, high = (sketch.rational(expect(end, str, where), where) for end in ends)
    floor_fits = _is_nonnegative(ends[0], where, sketch.statement) if low is None else low >= 0
    if not floor_fits or (high is not None and high > 1):
        raise InputError(f"{where}: the bounds of a share must lie within [0, 1], for all values of the constants")
    if low is not None and high is not None and low > high:
        raise InputError(f"{where}: the bounds are reversed; write [low, high]")
    return low, high


def _is_nonnegative(text: str, where: str, statement: Statement) -> bool:
    term = parse(text, where)
    statement.require_fixed(term, where)
    system = System(Statement(statement.data | {statement.form: dict.fromkeys(statement.field, "0")}))
    return is_proved(system.on_box.about(system.lower(where, term), False))
