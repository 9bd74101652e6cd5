"""A theorem as a mathematician writes it: hypotheses in sentences, then a list of conclusions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from certify.kernel.claims.runs import AVOID, GOAL, START
from certify.kernel.claims.sets import Shape
from certify.kernel.claims.statement import FORMS, Statement
from certify.kernel.claims.wording import components, equations, ranges
from certify.kernel.expressions.calculus import is_independent
from certify.kernel.expressions.syntax import Term
from certify.kernel.theorems.english import Line, lines
from certify.kernel.theorems.finding import Finding
from certify.kernel.theorems.phrases import Slot, joined, named, relation, symbol
from certify.kernel.theorems.propositions import And, Definition
from certify.model.games.recognition import recognise
from certify.model.reading.tables import uses_calculus
from certify.report.tex.formulas import Typesetter, listed
from certify.report.tex.layout import Passage, folded
from certify.report.tex.names import Names

from . import games
from .sets import SetProse

SYSTEMS = {"dynamics": "vector field", "map": "map", "utilities": "utilities"}
SETS = {START.place: "start", AVOID.place: "avoided set", GOAL.place: "goal"}


class Prose:
    """`text` escapes words for the target."""

    def __init__(self, statement: Statement, text: Callable[[str], str]) -> None:
        self.statement, game = statement, recognise(statement)
        self.names = Names(statement, games.aliases(statement, game) if game else {})
        self.typesetter = Typesetter(self.names, text, games.inlined(statement, game) if game else {})
        self.game = games.GameProse(statement, game, self.typesetter) if game else None

    def hypotheses(self) -> list[Passage]:
        """Every table of the statement, and nothing that asserts."""
        passages = [*self._system(), *self._quantities(), *self._sets()]
        return [passage._replace(rows=list(folded(passage.rows, self.names.ours("i")))) for passage in passages]

    def _system(self) -> Iterator[Passage]:
        statement, state = self.statement, self._state()
        told = set(self.typesetter.inlined)
        field = self._rows(components(FORMS.get(statement.form, ""), statement.field))
        letter = self.names.ours(FORMS.get(statement.form, "F"))
        if len(field) == 1 and statement.form != "utilities":  # a subscript would read as a derivative
            ((name, term),) = statement.field.items()
            field = self._rows([relation(symbol(FORMS[statement.form], of=named(name)), "=", term)])
        system = f"the {SYSTEMS.get(statement.form)} ${letter}$ with{' components' if len(field) > 1 else ''}"
        if game := self.game:
            told |= game.told
            yield from game.payoffs()
            lead = f"{game.rule()} In the coordinates {state}, this is {system}"
        elif field:
            lead = f"Consider the state {state} and {system}"
        else:
            lead = f"Write {state}"
        opening = Passage(lead, field, ",", "as given", "The system", is_displayed=True)
        yield from self._abbreviations(opening, told)

    def _abbreviations(self, opening: Passage, told: set[str]) -> Iterator[Passage]:
        """Ends the sentence with the names that are not `told` elsewhere."""
        tables = self.statement.constants, self.statement.definitions
        shares = {name: term for table in tables for name, term in table.items() if is_independent(term)}
        told = told | shares.keys()
        constants, definitions = (
            self._equations({name: term for name, term in table.items() if name not in told}) for table in tables
        )
        yield from _sentence(
            opening,
            Passage("where", constants, ",", "the parameters are those", "Parameters"),
            Passage("and" if constants else "where", definitions, ",", "the other names are those", "Definitions"),
        )
        if shares:
            yield Passage("Here", self._equations(shares), ",", "the shares are those", "Shares")
            each = "this" if len(shares) == 1 else "each of these"
            also = ", as do substitutions" if uses_calculus(self.statement.data, "at") else ""
            yield Passage(f"but derivatives treat {each} as a variable of its own{also}.")

    def _state(self) -> str:
        state, variables = self.names.ours("x"), listed(map(self.names, self.statement.region))
        return f"${state}$" if state == variables else f"${state} = ({variables})$"

    def _quantities(self) -> Iterator[Passage]:
        if family := self._rows(ranges(self.statement.family)):
            yield Passage("The constants are fixed during a run, with", family, ".", "the ranges", "Ranges")
        if ranged := self._rows(ranges(self.statement.ranged)):
            yield Passage("The parameters may take any value at any time, with", ranged, ".", "the ranges", "Ranges")
        for entry in self.statement.entries:
            if entry.place not in SETS and (value := self.statement.get(entry)) is not None:
                yield from self.sentences(lines(And(list(entry.show(self.statement, value)))))

    def _sets(self) -> Iterator[Passage]:
        statement, sets = self.statement, SetProse(self.statement, self.typesetter)
        yield from sets.region(self.game.vectors if self.game else {})
        for entry in statement.entries:
            shapes: Sequence[Shape] | None = statement.get(entry)
            if entry.place in SETS and shapes:
                yield from sets.union(SETS[entry.place], shapes)

    def _equations(self, table: Mapping[str, Term]) -> list[str]:
        return self._rows(equations(table))

    def _rows(self, rows: Iterable[Slot]) -> list[str]:
        return [self.typesetter.phrase(joined([row]), displayed=True) for row in rows]

    def conclusions(self, finding: Finding) -> list[Passage]:
        definitions = [part for part in finding.conclusion if isinstance(part, Definition)]
        asserted = [part for part in finding.conclusion if not isinstance(part, Definition)]
        return [
            *self.sentences(lines(And(definitions))),
            *_then(self.sentences(lines(And(asserted)))),
            *_introduced("Moreover,", self.sentences(lines(And(finding.corollaries)))),
        ]

    def sentences(self, text: Iterable[Line]) -> list[Passage]:
        """What is indented below a sentence is either further sentences, or the rows that it lists."""
        passages = []
        for head, below in _outline(text):
            lead = self.typesetter.phrase(head.phrase)
            if not below or below[0].phrase.spans[-1] in (".", ":"):
                passages.append(Passage(lead, items=self.sentences(below)))
            else:
                rows = list(folded(self._rows(line.phrase for line in below), self.names.ours("i")))
                noun = "inequalities" if r" \le " in rows[0] else "values" if " = " in rows[0] else "list"
                passages.append(Passage(_without_colon(lead), rows, ".", f"the {noun}", noun.capitalize()))
        return passages


def _without_colon(lead: str) -> str:
    """A sentence that ends in a verb or a preposition runs on into its rows."""
    return lead[:-1] if lead.endswith((" at:", " has:", " satisfies:", " that:", " with:", " if:", " norm:")) else lead


def _outline(text: Iterable[Line]) -> list[tuple[Line, list[Line]]]:
    outline: list[tuple[Line, list[Line]]] = []
    for line in text:
        if outline and line.depth > outline[-1][0].depth:
            outline[-1][1].append(line)
        else:
            outline.append((line, []))
    return outline


def _sentence(first: Passage, *rest: Passage) -> list[Passage]:
    *others, last = first, *(clause for clause in rest if clause.rows)
    return [*(clause._replace(stop=",") for clause in others), last._replace(stop=".")]


def _then(sentences: list[Passage]) -> list[Passage]:
    if len(sentences) > 1:
        return [Passage("Then:", items=sentences, is_numbered=True)]
    return _introduced("Then", [each._replace(is_numbered=True) for each in sentences])


def _introduced(word: str, sentences: list[Passage]) -> list[Passage]:
    opening = [first._replace(lead=f"{word} {first.lead[0].lower()}{first.lead[1:]}") for first in sentences[:1]]
    return [*opening, *sentences[1:]]
