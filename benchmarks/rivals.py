"""Finds the peers' best time on a problem at little cost, and keeps their runs in a file."""

import hashlib
import json
from collections.abc import Collection, Sequence
from pathlib import Path

from certify import InputError

from .cases import Case
from .peers import PEERS
from .runs import Run, run_peer

# Every strategy first gets this share of the limit, so that a slow one seldom runs long before a fast one is tried.
_FIRST_ROUND = 1 / 10


class Rivals:
    """Each strategy is stopped at the best time so far: that of all peers or, if `apart`, that of its own peer.

    Runs in the file `times` are used again, except those of the peers in `rerun`.
    """

    def __init__(
        self, peers: Sequence[str], times: Path | None = None, rerun: Collection[str] = (), apart: bool = False
    ) -> None:
        self.peers, self.times, self.rerun, self.apart = peers, times, rerun, apart
        self.records = _read(times) if times and times.exists() else {}
        # The latest winner comes first.
        self.strategies = [f"{peer} {strategy}" for peer in peers for strategy in PEERS[peer].strategies]

    def run(self, case: Case, limit: float) -> dict[str, Run]:
        """The best run of each peer."""
        key = f"{case.name} {hashlib.sha256(case.path.read_bytes()).hexdigest()[:16]}"
        runs = {name: run for name, run in self.records.get(key, {}).items() if _peer(name) not in self.rerun}
        for field in [[peer] for peer in self.peers] if self.apart else [self.peers]:
            self._race([name for name in self.strategies if _peer(name) in field], case, limit, runs)
        self.records[key] = {name: run for name, run in runs.items() if run.verdict != "error"}
        self._save()
        self.strategies.sort(key=lambda name: runs[name].time_to_answer(case, limit))

        def rank(run: Run) -> tuple[bool, float, bool]:
            # A wrong verdict or a crash must be seen, even if another strategy did well.
            return not run.is_faulty(case), run.time_to_answer(case, limit), run.verdict != "timeout"

        return {
            peer: min((runs[name] for name in self.strategies if _peer(name) == peer), key=rank) for peer in self.peers
        }

    def _race(self, strategies: list[str], case: Case, limit: float, runs: dict[str, Run]) -> None:
        for ceiling in _FIRST_ROUND * limit, limit:
            for name in strategies:
                known = [runs[other].time_to_answer(case, limit) for other in strategies if other in runs]
                allowed = max(min([ceiling, *known]), 0.01)
                if name not in runs or (runs[name].verdict == "timeout" and (runs[name].seconds or 0) < allowed):
                    runs[name] = _attempt(name, case, allowed)

    def _save(self) -> None:
        if self.times is None:
            return
        data = {key: {name: run._asdict() for name, run in runs.items()} for key, runs in self.records.items()}
        self.times.parent.mkdir(parents=True, exist_ok=True)
        draft = self.times.with_name(f"{self.times.name}.part")
        draft.write_text(json.dumps(data, indent=1), encoding="utf-8")
        draft.replace(self.times)


def _peer(name: str) -> str:
    return name.split()[0]


def _attempt(name: str, case: Case, limit: float) -> Run:
    peer, strategy = name.split()
    if not PEERS[peer].refutes and case.expected and "proved" not in case.expected:
        return Run("unsupported", note="cannot refute")
    return run_peer(case, limit, peer, strategy)


def _read(path: Path) -> dict[str, dict[str, Run]]:
    try:
        data = json.loads(path.read_bytes())
        return {key: {name: Run(**run) for name, run in runs.items()} for key, runs in data.items()}
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"--times: {path} is not a file of peers' times") from None
