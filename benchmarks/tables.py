"""Markdown tables of measurements."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from .cases import Case
from .peers import PEERS
from .runs import DECIDED, Run

HARD_SECONDS = 0.5
# On these families a peer's time goes into building the expressions, so a ratio would flatter certify.
SET_UP_BOUND = ("power", "cournot", "sparse")


class Row(NamedTuple):
    case: Case
    ours: Run
    peers: dict[str, Run]

    def best_peer(self, limit: float) -> float | None:
        """None if no peer got as far as searching, since that says nothing about its speed."""
        searched = [run for run in self.peers.values() if run.verdict not in ("unsupported", "error", "set-up")]
        if any(run.verdict == "set-up" for run in self.peers.values()):
            searched = [run for run in searched if run.verdict in DECIDED]
        return min((run.time_to_answer(self.case, limit) for run in searched), default=None)

    def ratio(self, limit: float) -> float | None:
        best = self.best_peer(limit)
        return None if best is None else best / self.ours.time_to_answer(self.case, limit)

    def is_hard(self, limit: float) -> bool:
        slow = (self.best_peer(limit) or 0) >= HARD_SECONDS
        return slow and self.case.expected == ["proved"] and self.case.family not in SET_UP_BOUND

    def is_cliff(self, limit: float) -> bool:
        best = self.best_peer(limit)
        return best is not None and self.ours.time_to_answer(self.case, limit) > max(HARD_SECONDS, 2 * best)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are text, and the others are numbers."""
    rule = ["---"] * labels + ["---:"] * (len(header) - labels)
    return "\n".join(f"| {' | '.join(cell.replace('|', '/') for cell in row)} |" for row in [header, rule, *rows])


def figure(value: float | None, unit: float = 1) -> str:
    if value is None:
        return "-"
    value /= unit
    decimals = next((count for count, least in enumerate((100, 10, 0.1)) if value >= least), 3)
    return f"{value:,.{decimals}f}"


def _verdict(run: Run, case: Case) -> str:
    return f"**{run.verdict}, expected {' or '.join(case.expected)}**" if run.contradicts(case) else run.verdict


def _time(run: Run, case: Case) -> str:
    if run.verdict in DECIDED and not run.contradicts(case):
        return figure(run.seconds)
    words = {"timeout": f"> {figure(run.seconds)}", "unsupported": "n/a", "set-up": "set-up too long"}
    return words.get(run.verdict, _verdict(run, case))


def costs(rows: Sequence[Row]) -> str:
    header = ["Problem", "Verdict", "File (kB)", "Load (s)", "Prove (s)", "Check (s)", "Certificate (kB)", "Peak (MB)"]
    lines = []
    for case, run, _ in rows:
        times = map(figure, (run.setup, run.seconds, run.check))
        size = figure(case.path.stat().st_size, 1e3)
        lines.append([case.name, _verdict(run, case), size, *times, figure(run.size, 1e3), figure(run.memory, 1e6)])
    return f"{markdown(header, lines, 2)}\n\n{_decided(rows)}."


def _decided(rows: Sequence[Row]) -> str:
    return f"certify decides {sum(row.ours.verdict in DECIDED for row in rows)} of {len(rows)}"


def comparison(rows: Sequence[Row], limit: float) -> str:
    peers = [PEERS[peer].title for peer in rows[0].peers]
    lines = []
    for row in rows:
        name = f"{row.case.name} †" if row.is_hard(limit) else row.case.name
        theirs = [_time(run, row.case) for run in row.peers.values()]
        lines.append([name, _time(row.ours, row.case), figure(row.ours.check), *theirs, figure(row.ratio(limit))])
    table = markdown(["Problem", "Prove", "Check on Arb", *peers, "Best peer / prove"], lines)
    legend = (
        "Times are CPU seconds on one core. Prove is the search and its replay. A peer's time is its search at its "
        "best strategy, without set-up. `>`: stopped at the limit, or at another peer's time. `n/a`: outside the "
        f"peer's scope. In a ratio, a run with no answer counts as {limit:g} s."
    )
    cliffs = ", ".join(row.case.name for row in rows if row.is_cliff(limit)) or "none"
    summary = (
        f"{_decided(rows)}. {_overall(rows, limit)} Cliffs, where certify takes over {HARD_SECONDS} s and twice the "
        f"best peer: {cliffs}."
    )
    return "\n\n".join([table, legend, headline(rows, limit), summary])


def _overall(rows: Sequence[Row], limit: float) -> str:
    decided = sum(any(run.verdict in DECIDED for run in row.peers.values()) for row in rows)
    ratios = [ratio for row in rows if (ratio := row.ratio(limit))]
    mean = geometric_mean(ratios) if ratios else None
    return f"The peers decide {decided}. The geometric mean of all {len(ratios)} ratios is {figure(mean)}."


def headline(rows: Sequence[Row], limit: float) -> str:
    hard = [row for row in rows if row.is_hard(limit)]
    if not hard:
        return f"No problem is hard: none is a true claim that takes the best peer {HARD_SECONDS} s or more."
    mean = geometric_mean(row.ratio(limit) or 0 for row in hard)
    unanswered = sum(row.best_peer(limit) == limit for row in hard)
    return (
        f"† Hard: a true claim on which the best peer searches for {HARD_SECONDS} s or more, outside the families "
        f"{', '.join(SET_UP_BOUND)}. The geometric mean of the ratio over the {len(hard)} hard problems is "
        f"**{figure(mean)}**. No peer answers {unanswered} of them."
    )


def scaling(rows: Sequence[tuple[Case, Run, Run]], jobs: int) -> str:
    header = ["Problem", "Certificates"]
    header += [
        f"{task}{column}" for task in ("Prove", "Check") for column in (", 1 job (s)", f", {jobs} jobs (s)", " gain")
    ]
    lines = []
    for case, one, many in rows:
        same = "-" if not (one.digest and many.digest) else "identical" if one.digest == many.digest else "**differ**"
        gains = [
            figure(a / b if a and b and same != "-" else None)
            for a, b in ((one.seconds, many.seconds), (one.check, many.check))
        ]
        proving = [_time(one, case), _time(many, case), gains[0]]
        lines.append([case.name, same, *proving, figure(one.check), figure(many.check), gains[1]])
    return markdown(header, lines, 2)
