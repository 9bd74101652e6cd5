"""The linearisation at each point of a small box is stable, or has a direction that grows."""

from collections.abc import Iterator

from certify.kernel.claims.dynamics import Dynamics
from certify.kernel.claims.frames import Frame
from certify.kernel.claims.obligations import Obligation
from certify.kernel.errors import Rejected, expect, expect_table
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.goals.goal import Box

from .attraction import jacobian, positive_definite, quadratic_loss, shrinks


class Stability:
    """In the coordinates matrix*x, the sum of squares falls once the first `growing` of them are negated."""

    def __init__(self, dynamics: Dynamics, box: Box, hint: object) -> None:
        table = expect_table(hint, "stability", ("matrix", "euclidean", "growing"), ("goals",))
        self.dynamics, self.on = dynamics, dynamics.system.on_box._replace(box=box)
        self.frame, self.growing = Frame(dynamics.system, table["matrix"]), expect(table["growing"], int, "growing")
        self.euclidean = expect(table["euclidean"], bool, "euclidean")
        if not 0 <= self.growing <= (len(box) if self.euclidean else 0):
            raise Rejected("growing directions need the Euclidean norm, and are at most as many as the variables")
        self.label = "unstable" if self.growing else "stable"

    def obligations(self) -> Iterator[Obligation]:
        slopes = self.frame.transformed((yield from jacobian(self.dynamics, self.on)))
        if self.growing:
            signs = [-1 if k < self.growing else 1 for k in range(len(slopes))]
            yield from positive_definite(self.on, quadratic_loss(self.dynamics, slopes, signs, ZERO))
        else:
            yield from shrinks(self.dynamics, self.on, slopes, self.euclidean, ZERO)
