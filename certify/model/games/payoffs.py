"""The players of a game, and the derivatives of their payoffs."""

from collections.abc import Mapping

from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.syntax import NAME, RESERVED, Term, parse
from certify.kernel.theorems.phrases import named

from .names import Names

Player = tuple[str, ...]


def read_player(text: str, where: str) -> Player:
    names = tuple(name.strip() for name in text.split(","))
    for name in names:
        if not NAME.fullmatch(name) or name in RESERVED:
            raise InputError(f'{where}: {quote(name)} cannot name a variable; list variables as in "a1, a2"')
    return names


class Payoffs:
    """`form` is "payoffs" or "losses". `objectives` has the name that each player's gets in the theorem."""

    def __init__(self, table: Mapping[str, str], form: str, names: Names) -> None:
        self.form, self.names = form, names
        written = self._read(table)
        self.owner = {x: player for player in written for x in player}
        letter = "L" if form == "losses" else "u"
        self.objectives = {
            player: names.new_definition(f"{letter}{n}", term) for n, (player, term) in enumerate(written.items(), 1)
        }
        self._points: list[dict[str, Term]] = []  # where, besides the state, derivatives were taken

    def _read(self, table: Mapping[str, str]) -> dict[Player, Term]:
        if not table:
            raise InputError(f"{self.form}: there are no players")
        names, written = self.names, {}
        for key, text in table.items():
            player = read_player(key, self.form)
            for x in player:
                if x in names.sections:
                    raise InputError(f"{self.form}.{x}: the name is already declared in [{names.sections[x]}]")
                names.sections[x] = self.form
            written[player] = parse(text, f"{self.form}.{', '.join(player)}")
        for player, term in written.items():
            names.require_known(term, f"{self.form}.{', '.join(player)}")
        for name in names.needed(written.values()):
            names.require_known(names.definitions[name], f"definitions.{name}")
        return written

    def slopes(self, payers: Mapping[str, Player], point: dict[str, Term] | None, label: str) -> dict[str, Term]:
        """For each variable, the derivative in it of its payer's payoff, at the state or at `point`."""
        slopes = [Term("call", "diff", (self.objectives[payer], named(x))) for x, payer in payers.items()]
        if point is not None:
            self._points.append(point)
            slopes = self._at(slopes, point, label)
        if self.form == "losses":
            slopes = [Term("sum", "-", (slope,)) for slope in slopes]
        return dict(zip(payers, slopes, strict=True))

    def _at(self, terms: list[Term], point: dict[str, Term], label: str) -> list[Term]:
        """A ranged parameter may change between two evaluations, so it gets a copy whose name ends in `label`."""
        uses, parameters = list(map(self.names.used_in, terms)), self.names.parameters
        all_used: set[str] = set().union(*uses)
        if drawn := self.names.drawn & all_used:
            raise InputError(
                f"noise.{min(drawn)}: this rule takes gradients at several points, and one draw cannot serve them all; "
                "write the step as a [map], with a noise for each gradient"
            )
        moved = dict(point)
        for name in sorted(name for name in all_used if isinstance(parameters.get(name), list)):
            moved[name] = named(self.names.new_parameter(f"{name}_{label}", parameters[name]))
        values = [[part for x in moved if x in used for part in (named(x), moved[x])] for used in uses]
        return [Term("call", "at", (term, *own)) if own else term for term, own in zip(terms, values, strict=True)]

    def is_differentiated(self, name: str) -> bool:
        """Whether `name` is a variable, or one of the game's definitions that depends on a variable."""
        if name in self.owner or name not in self.names.written:
            return name in self.owner
        return not self.names.used_in(named(name)).isdisjoint(self.owner)

    def values_elsewhere(self, name: str) -> list[Term]:
        """The value of `name` at each point, other than the state, where a derivative was taken."""
        return [self._at([named(name)], point, "moved")[0] for point in self._points]
