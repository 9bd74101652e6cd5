"""From the tables that a user gives to the statement that the kernel decides."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from certify.kernel.claims.dynamics import RATE
from certify.kernel.claims.kinds.inequalities import without_system
from certify.kernel.claims.statement import FORMS, Statement
from certify.kernel.errors import InputError, expect, quote, suggest
from certify.kernel.expressions.syntax import parse_inequality

from .derived_bounds import derive_bounds
from .expansion import expand_game
from .noise import check_noise, is_noisy, noisy_claim
from .regions import listed, simplex_groups
from .runs import Layout, check_runs, is_about_runs, read_hints, runs_claim, take_sets
from .sampled import with_sampling
from .simplices import BuiltStatement, eliminate_shares, require_shares_held, uses_calculus
from .sketch import Sketch
from .starts import require_uncut
from .tables import FromSympy, Tables, as_text, check_layout, check_pair, expression_text

# Any power but one with a small whole exponent might be past a limit, as 9**9**9 is.
_UNUSUAL_POWER = re.compile(r"(?:\*\*|\^)(?!\s*[0-9]{1,2}(?![0-9.eE]|\s*(?:\*\*|\^)))")


def build_statement(tables: Mapping[str, Any], symbols: Iterable[Any] = ()) -> Statement:
    """The statement of file-shaped tables, whose values may also be numbers or SymPy expressions.

    The top-level `name` is ignored. Games are expanded, each simplex loses its last share, missing bounds are
    derived, and the assumptions of SymPy's symbols are checked: those in the tables, and the further `symbols`.
    """
    from_sympy = FromSympy(list(symbols))
    texts = as_text({section: table for section, table in tables.items() if section != "name"}, from_sympy)
    check_layout(texts)
    texts = with_sampling(texts)
    sets, hints = take_sets(texts), texts.pop("hints", {})
    if is_about_runs(texts, sets):
        texts["claim"] = runs_claim(texts.get("claim", {}))
        if is_noisy(texts):
            texts["claim"] = noisy_claim(texts["claim"], sets, hints)
    elif hints:
        raise InputError("hints: these help a claim about runs; add [start], [avoid], [goal] or converges = true")
    expanded, play = texts, None
    if "losses" in texts or "payoffs" in texts:
        expanded, play = expand_game(texts, from_sympy)
    elif FORMS.keys().isdisjoint(texts):
        expanded = texts | {"dynamics": _at_rest(texts)}
    data, simplices = _kernel_layout(expanded)
    groups, written_constraints = [], len(data["constraints"])
    written_region = data["region"]
    if simplices:
        data = eliminate_shares(data, simplices, uses_calculus([data, sets]))
        groups = simplex_groups(simplices, "region.simplex")
    implied = data["constraints"][len(listed(texts.get("region", {}).get("constraints", []))) :]
    cells = Layout(data, written_region, groups, implied).write(sets)
    region = data["region"] | derive_bounds(data)
    statement = BuiltStatement(data | cells | {"region": region}, groups, written_constraints)
    statement.hints = read_hints(statement, hints)
    for term in statement.hints.terms():
        require_shares_held(statement, term, "hints")
    _check_values(statement, data)
    if statement.kind == "probability":
        check_noise(statement)
    if statement.kind in ("runs", "probability"):
        check_runs(statement, sets)
    starts = []
    if not statement.claim.get("until_exit"):  # with it, nothing is claimed of runs from outside the region
        starts = cells.get("start", [])
        for cell in sets.get("start", []):
            require_uncut(statement, cell, data["region"])
    if from_sympy.symbols:
        from .assumptions import check_assumptions

        check_assumptions(data, texts | sets, from_sympy, play, starts)
    if play is None and FORMS.keys().isdisjoint(texts):
        claim = {key: value for key, value in statement.claim.items() if key == "holds"}
        return BuiltStatement(without_system(statement, {"kind": "holds", **claim}).data, groups, written_constraints)
    return statement


def expression_on(statement: Statement, expression: Any, where: str) -> str:
    """The text of an expression in the statement's names. What its SymPy symbols assume must hold on the region."""
    from_sympy = FromSympy()
    text = expression_text(expression, where, from_sympy)
    if from_sympy.symbols:
        from .assumptions import check_assumptions

        system = {statement.form or "dynamics": dict.fromkeys(statement.region, "0")}
        check_assumptions({"constraints": []} | statement.data | system, {}, from_sympy, None)
    return text


def _at_rest(texts: Tables) -> dict[str, str]:
    """Dynamics of 0 for each variable of the region, so that a problem without a system is built as any other."""
    region = dict(texts.get("region", {}))
    cuts, simplices = listed(region.pop("constraints", [])), listed(region.pop("simplex", []))
    shares = [name for group in simplex_groups(simplices, "region.simplex") for name in group]
    declared = {name for section in ("parameters", "family", "definitions") for name in texts.get(section, {})}
    slacks = [parse_inequality(text, f"region.constraints[{k}]").slack() for k, text in enumerate(cuts, 1)]
    confined = sorted({name for slack in slacks for name in slack.names()} - declared)
    if not (variables := [*region, *shares, *confined]):
        raise InputError("there are no variables: give a system such as [dynamics], or bounds in [region]")
    return dict.fromkeys(variables, "0")


def _kernel_layout(texts: Tables) -> tuple[Tables, list[Any]]:
    data = {section: table for section, table in texts.items() if section != "name"}
    data["region"] = region = dict(texts.get("region", {}))
    data["constraints"] = listed(region.pop("constraints", []))
    simplices = listed(region.pop("simplex", []))
    kind = {"kind": "qos"} if "utilities" in data else {"kind": "trapping", "strict": True}
    data["claim"] = kind | texts.get("claim", {})
    if data["claim"]["kind"] in ("runs", "probability"):
        del data["claim"]["strict"]
    if "holds" in data["claim"]:
        data["claim"]["holds"] = listed(data["claim"]["holds"])
    expect(data["claim"].get("strict", True), bool, "claim.strict")
    if "map" in data and "rate" in data["claim"]:
        raise InputError("claim.rate: a [map] is the next state itself and takes no rate; use [dynamics] for F")
    _check_shapes(data)
    return data, simplices


def _check_shapes(data: Tables) -> None:
    form = next(form for form in FORMS if form in data)
    for name in data["region"]:
        if name not in data[form]:
            advice = suggest(name, [*data[form], "constraints", "simplex"]) or f"; give it an entry in [{form}]"
            raise InputError(f"region: {quote(name)} is not a variable{advice}")
    for section in "region", "parameters", "family":
        for name, value in data.get(section, {}).items():
            if type(value) is list or section == "region" or (section == "family" and value != "positive"):
                check_pair(value, f"{section}.{name if name.isprintable() else quote(name)}")
    for section in form, "noise", "definitions", "targets", "claim":
        for name, value in data.get(section, {}).items():
            if type(value) in (list, dict) and name.isprintable() and (section, name) != ("claim", "holds"):
                raise InputError(f"{section}.{name}: expected one value, not several; a range goes in [parameters]")


def _check_values(statement: Statement, data: Tables) -> None:
    """Reports at once the faults that exact arithmetic shows. The kernel checks them again, and all the others."""
    sketch = Sketch(statement)
    for section, table in ("family", statement.family), ("parameters", statement.ranged), ("region", statement.region):
        for name, bounds in table.items():
            if bounds is not None:
                low, high = (sketch.node(term, f"{section}.{name}") for term in bounds)
                if (width := (high - low).rational) is not None and width < 0:
                    raise InputError(
                        f"{section}.{name}: the bounds are reversed: {bounds[0]} is above {bounds[1]}; swap them"
                    )
    if (term := statement.get(RATE)) is not None:
        rate = sketch.node(term, "claim.rate").rational
        if rate is not None and rate <= 0:
            raise InputError(f"claim.rate: must be positive, not {quote(term)}; leave it out for the flow")
    for name, term in (statement.abbreviations | statement.field).items():
        section = statement.sections[name]
        if _UNUSUAL_POWER.search(data[section][name]):
            for power in (part for part in term.walk() if part.kind == "power" and not part.parts[1].names()):
                sketch.node(power, f"{section}.{name}")
