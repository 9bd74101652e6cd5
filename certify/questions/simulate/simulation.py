"""What `simulate` returns."""

import csv
import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from certify.numerics.floats import Array
from certify.runtime.storage import PathLike, write_bytes

DISCLAIMER = "a simulation in floats, not a proof"
SHOWN_VARIABLES = 12


@dataclass(repr=False, eq=False)
class Simulation:
    """Trajectories. Arrays are indexed by run, then step, then variable; a state that is undefined is NaN."""

    method: str
    variables: list[str]
    states: Array
    inside: Array  # whether each state is in the region
    times: Array  # the step number, or the time of a flow
    family: dict[str, Array] = field(default_factory=dict)  # each run's constants
    shares: dict[str, Array] = field(default_factory=dict)  # the last share of each simplex, by run and step
    utilities: Array | None = None  # without the noise
    alarms: Array | None = None  # true where the state is a reset
    targets: Array | None = None  # as drawn by each run
    has_failed: Array | None = None  # with noise or an avoided set: whether each state breaks the claim
    certified_risk: str | None = None  # from a certificate that was checked
    verdict = "simulated"

    @property
    def failures(self) -> list[int | None]:
        """The step at which each run first breaks the claim."""
        broken = ~self.inside if self.has_failed is None else self.has_failed
        return [int(row.argmax()) if row.any() else None for row in broken]

    @property
    def failed(self) -> int:
        return sum(step is not None for step in self.failures)

    def __getitem__(self, name: str) -> Array:
        """A variable or a last share, by run and step."""
        return self._series()[str(name)]

    def _series(self) -> dict[str, Array]:
        return dict(zip(self.variables, self.states.transpose(2, 0, 1), strict=True)) | self.shares

    def save(self, path: PathLike) -> None:
        """Writes a CSV file with one row per run and step."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        extra = [] if self.utilities is None else [*(f"u[{name}]" for name in self.variables), "(alarm)"]
        writer.writerow(["(run)", "(time)", *self.variables, *self.shares, *extra])
        parts = [part for part in (self.states, *self.shares.values(), self.utilities, self.alarms) if part is not None]
        for number in range(len(self.states)):
            rows = np.column_stack([self.times, *(part[number] for part in parts)])
            writer.writerows([number, *row] for row in rows.tolist())
        write_bytes(path, text.getvalue().encode())

    def to_json(self) -> dict[str, Any]:
        data = {
            "verdict": self.verdict,
            "note": DISCLAIMER,
            "method": self.method,
            "steps": len(self.times) - 1,
            "family": {name: values.tolist() for name, values in self.family.items()},
            "final": {name: _final(values) for name, values in self._series().items()},
            "first_step_outside": [None if row.all() else int(row.argmin()) for row in self.inside],
        }
        if self.has_failed is not None:
            data |= {"frequency": self.failed / len(self.states), "certified_risk": self.certified_risk}
        if self.utilities is not None and self.alarms is not None:
            data["final_utilities"] = {name: _final(self.utilities[:, :, k]) for k, name in enumerate(self.variables)}
            data["alarms"] = self.alarms.sum(axis=1).tolist()
        return data

    def __str__(self) -> str:
        runs, finite = len(self.states), np.isfinite(self.states[:, -1]).all(axis=1)
        lines = [f"SIMULATED: {DISCLAIMER}", "", f"Runs: {runs}. Steps: {len(self.times) - 1}. Method: {self.method}."]
        if self.alarms is None:
            lines.append(f"Runs that were outside the region at some step: {(~self.inside).any(axis=1).sum()}.")
        else:
            lines.append(f"Alarms: {self.alarms.sum()}, in {self.alarms.any(axis=1).sum()} of the runs.")
        if self.has_failed is not None:
            lines.append(f"Runs that failed: {self.failed}, an observed frequency of {self.failed / runs:.3g}.")
        if self.certified_risk is not None:
            lines.append(f"Certified bound on the probability of failure: {self.certified_risk}.")
        if not finite.all():
            lines.append(f"Runs that overflowed or became undefined, left out below: {(~finite).sum()}.")
        if finite.any():
            lines.append("Last state, from the least to the greatest over the runs:")
            series = list(self._series().items())
            for k, (name, values) in enumerate(series[:SHOWN_VARIABLES]):
                reward = "" if self.utilities is None else f", with utility {_span(self.utilities[finite, -1, k])}"
                lines.append(f"    {name}: {_span(values[finite, -1])}{reward}")
            if len(series) > SHOWN_VARIABLES:
                lines.append(f"    and {len(series) - SHOWN_VARIABLES} more; see --json or -o")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<certify.Simulation of shape {self.states.shape}: {DISCLAIMER}>"


def _span(values: Array) -> str:
    return f"{values.min():.6g} to {values.max():.6g}"


def _final(values: Array) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values[:, -1]]
