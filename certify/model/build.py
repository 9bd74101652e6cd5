"""From the tables that a user gives to the statement that the kernel decides."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from certify.kernel.claims.kinds.inequalities import without_system
from certify.kernel.claims.statement import FORMS, Statement
from certify.kernel.errors import InputError
from certify.kernel.expressions.syntax import parse_inequality
from certify.model.claims.built import BuiltStatement
from certify.model.claims.cells import CellWriter, take_sets
from certify.model.claims.hints import read_hints
from certify.model.claims.ill_posed import check_posed
from certify.model.claims.runs import with_claim_about_runs
from certify.model.claims.simplices import eliminate_shares, require_shares_held
from certify.model.claims.starts import STICKS_OUT, Starts
from certify.model.exact.derived_bounds import derive_bounds
from certify.model.games.expansion import expand_game
from certify.model.games.play import Play, Roles
from certify.model.games.sampled import with_sampling
from certify.model.reading.layout import check_layout, check_shapes
from certify.model.reading.lists import listed, simplex_groups
from certify.model.reading.tables import FromSympy, Tables, as_text, expression_text, uses_calculus


def build_statement(
    tables: Mapping[str, Any], symbols: Iterable[Any] = (), roles: Roles | None = None, derived: Iterable[str] = ()
) -> Statement:
    """The statement of file-shaped tables, whose values may also be numbers or SymPy expressions.

    The top-level `name` is ignored. Games are expanded, each simplex loses its last share, missing bounds are
    derived, and the assumptions of SymPy's symbols are checked: those in the tables, and the further `symbols`.
    The bounds of the variables in `derived` are in the tables, but were derived too.
    """
    from_sympy = FromSympy(list(symbols))
    written = as_text({section: table for section, table in tables.items() if section != "name"}, from_sympy)
    check_layout(written)
    texts = with_sampling(dict(written))
    sets, hints = take_sets(texts), texts.pop("hints", {})
    texts = with_claim_about_runs(texts, sets, hints)
    system, play = _with_system(texts, from_sympy, roles or {})
    draft = _Draft(system, sets, len(listed(texts.get("region", {}).get("constraints", []))))
    check_posed(draft.statement, draft.data, sets, play.probabilities if play else [])
    starts = draft.keep_start_whole(derived)
    if from_sympy.symbols:
        from .assumptions import check_assumptions

        check_assumptions(draft.data, texts | sets, from_sympy, play, starts)
    if play is None and FORMS.keys().isdisjoint(texts):
        draft.drop_system()
    statement = draft.statement
    statement.hints, statement.symbols = read_hints(statement, hints), from_sympy.symbols
    for term in statement.hints.terms():
        require_shares_held(statement, term, "hints")
    if statement.simplices and play is None:
        statement.written = written
    return statement


class _Draft:
    """A statement in the making. `data` has the kernel's tables, without the sets and any derived bounds.

    The region's constraints after the first `own_constraints` were added by a learning rule.
    """

    def __init__(self, system: Tables, sets: dict[str, list[Tables]], own_constraints: int) -> None:
        whole, simplices = _kernel_layout(system)
        self.data = eliminate_shares(whole, simplices, uses_calculus([whole, sets])) if simplices else whole
        self._sets, self._derived = sets, derive_bounds(self.data)
        bounded = self.data | {"region": self.data["region"] | self._derived}
        self._writer = CellWriter(bounded, whole["region"], simplices, self.data["constraints"][own_constraints:])
        self._build = partial(BuiltStatement, simplices=simplices, written_constraints=len(whole["constraints"]))
        self.statement = self._build(bounded | self._writer.write(sets))

    def keep_start_whole(self, derived: Iterable[str]) -> list[Tables]:
        """Returns the cells of the start, unless the claim ignores what lies outside the region."""
        if "start" not in self.statement.data or self.statement.claim.get("until_exit"):
            return []
        starts = Starts(self.statement, self._writer, {*derived, *self._derived})
        whole = list(map(starts.kept_whole, self._sets["start"]))
        cells: list[Tables] = self._writer.write({"start": whole})["start"]
        if whole != self._sets["start"]:
            self.statement = self._build(self.statement.data | {"start": cells})
            self.statement.notes = [STICKS_OUT]
        return cells

    def drop_system(self) -> None:
        holds = {key: value for key, value in self.statement.claim.items() if key == "holds"}
        self.statement = self._build(without_system(self.statement, {"kind": "holds", **holds}).data)


def expression_on(statement: Statement, expression: Any, where: str) -> str:
    """The text of an expression in the statement's names. What its SymPy symbols assume must hold on the region.

    With diff or at it looks beyond the region, so what the statement's own symbols assume is checked again.
    """
    from_sympy = FromSympy()
    text = expression_text(expression, where, from_sympy)
    if uses_calculus(text) and isinstance(statement, BuiltStatement):
        from_sympy.symbols += statement.symbols
    if from_sympy.symbols:
        from .assumptions import check_assumptions

        system = {statement.form or "dynamics": dict.fromkeys(statement.region, "0")}
        check_assumptions({"constraints": []} | statement.data | system, {where: text}, from_sympy, None)
    return text


def _with_system(texts: Tables, from_sympy: FromSympy, roles: Roles) -> tuple[Tables, Play | None]:
    if "losses" in texts or "payoffs" in texts:
        return expand_game(texts, from_sympy, roles)
    if FORMS.keys().isdisjoint(texts):
        return texts | {"dynamics": _at_rest(texts)}, None
    return texts, None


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


def _kernel_layout(texts: Tables) -> tuple[Tables, list[list[str]]]:
    data = dict(texts)
    data["region"] = region = dict(texts.get("region", {}))
    data["constraints"] = listed(region.pop("constraints", []))
    simplices = simplex_groups(region.pop("simplex", []), "region.simplex")
    data["claim"] = claim = dict(texts.get("claim", {}))
    if "kind" not in claim:
        data["claim"] = ({"kind": "qos"} if "utilities" in data else {"kind": "trapping", "strict": True}) | claim
    if "holds" in claim:
        data["claim"]["holds"] = listed(claim["holds"])
    if "map" in data and "rate" in claim:
        raise InputError("claim.rate: a [map] is the next state itself and takes no rate; use [dynamics] for F")
    check_shapes(data)
    return data, simplices
