"""A quick look at a claim in floats, on many points at once. It only suggests where the exact oracle should look."""

from fractions import Fraction
from functools import lru_cache, reduce

import numpy as np
from scipy import special

POINTS = 160
SLACK = 1e-8


def _waterline(*values):
    falling = -np.sort(-np.array(np.broadcast_arrays(*values)), axis=0)
    return reduce(np.maximum, [(total - 1) / (k + 1) for k, total in enumerate(np.cumsum(falling, axis=0))])


FUNCTIONS = {name: getattr(np, name) for name in "exp log sqrt sin cos tan tanh sinh cosh sign pi".split()} | {
    "atan": np.arctan,
    "erf": special.erf,
    "sigmoid": special.expit,
    "softplus": lambda x: np.logaddexp(0, x),
    "Abs": np.abs,
    "Min": lambda *values: reduce(np.minimum, values),
    "Max": lambda *values: reduce(np.maximum, values),
    "waterline": _waterline,
}


@lru_cache(maxsize=4096)
def _compiled(text):
    return compile(text, "<formula>", "eval")


class Floats(dict):
    """The values of names on a cloud of points. Abbreviations are computed when they are needed."""

    def __init__(self, abbreviations, cloud):
        super().__init__(FUNCTIONS | cloud)
        self.abbreviations = abbreviations

    def __missing__(self, name):
        self[name] = self.of(self.abbreviations[name])
        return self[name]

    def of(self, text):
        return eval(_compiled(text), {}, self)


class Scout:
    """A cloud of points of T, most of them on its boundary."""

    @np.errstate(all="ignore")
    def __init__(self, claim, rng):
        self.claim, self.random = claim, np.random.default_rng(rng.getrandbits(32))
        cloud = self._scatter()
        if claim.data.get("constraints") or claim.last_shares:
            cloud = self._pulled_in(cloud)
        inside = self._inside(cloud)
        self.cloud = {name: values[inside] for name, values in cloud.items()}

    def _floats(self, cloud):
        return Floats(self.claim.abbreviations | self.claim.last_shares, cloud)

    def _scatter(self):
        cloud = {}
        for name, ends in (self.claim.ranges | self.claim.window).items():
            if ends == "positive":
                cloud[name] = 10.0 ** self.random.integers(-3, 4, POINTS)
            else:
                low, high = (self._floats(cloud).of(str(end)) for end in ends)
                share = np.clip(self.random.uniform(-0.6, 1.6, POINTS).round(2), 0, 1)
                share[0] = 0.5
                cloud[name] = low + share * (high - low)
        for floors in self.claim.floors:
            cloud |= self._on_a_simplex({name: self._floats(cloud).of(text) for name, text in floors.items()})
        for k, point in enumerate(self.claim.planted, 1):
            for name in [name for name in cloud if name in point]:
                cloud[name][k] = self._floats({n: values[k] for n, values in cloud.items()}).of(str(point[name]))
        return cloud

    def _on_a_simplex(self, floors):
        """All shares but the last. Many points are corners."""
        weights = np.maximum(self.random.uniform(-1, 1, (len(floors), POINTS)), 0)
        weights[:, ~weights.any(axis=0)] = 1
        extras = (1 - sum(floors.values())) * weights / weights.sum(axis=0)
        return {name: floors[name] + extra for name, extra in zip(list(floors)[:-1], extras, strict=False)}

    def _inside(self, cloud):
        values = self._floats(cloud)
        return reduce(np.minimum, map(values.of, self.claim.walls)) >= -1e-14

    def _pulled_in(self, cloud):
        """Moves each point that is outside T towards one that is inside, as far as the boundary."""
        inside = self._inside(cloud)
        anchor = {name: cloud[name][inside].mean() for name in self.claim.field if name in cloud}

        def along(share):
            return cloud | {name: start + share * (cloud[name] - start) for name, start in anchor.items()}

        share = inside.astype(float)
        for k in range(1, 32):
            further = np.minimum(share + 0.5**k, 1)
            share = np.where(self._inside(along(further)), further, share)
        return along(share)

    @np.errstate(all="ignore")
    def margins(self, **constants):
        """By how much the claim holds at each point. It is -inf where the system seems to be undefined."""
        claim, here = self.claim, self._floats(self.cloud | constants)
        field = {name: here.of(text) for name, text in claim.field.items()}

        def walls_after(time):
            moved = field if time is None else {name: here[name] + time * change for name, change in field.items()}
            return map(self._floats(self.cloud | constants | moved).of, claim.walls)

        if claim.is_flow:
            heights = zip(walls_after(0), walls_after(1e-5), walls_after(-1e-5), strict=True)
            margins = [np.where(now < SLACK, (ahead - behind) / 2e-5, np.inf) for now, ahead, behind in heights]
        else:
            margins = walls_after(claim.rate and here.of(claim.rate))
        least = reduce(np.minimum, margins, 0 * sum(field.values()) + np.inf + 0 * sum(self.cloud.values()))
        return np.where(np.isnan(least), -np.inf, least)

    def worst(self, count):
        """The points with the least margins, each with its margin."""
        margins = self.margins()
        for k in np.argsort(margins)[:count]:
            yield {name: _rational(values[k]) for name, values in self.cloud.items()}, margins[k]

    def border(self, name, low, high):
        """About the least value of a constant at which the claim fails, if it holds for `low`."""
        for _ in range(11):
            middle = (low * high) ** 0.5
            holds = (self.margins(**{name: middle}) > -SLACK).all()
            low, high = (middle, high) if holds else (low, middle)
        return high


def _rational(value):
    short = Fraction(value).limit_denominator(10**6)
    return short if abs(short - value) < 1e-14 else Fraction(value)
