"""Random trapping problems, most of them built around a point where the claim only just holds or only just fails."""

from fractions import Fraction

from . import oracle
from .cases import Case, tables

# Defined for all arguments, and of moderate size on moderate ones.
POLYNOMIAL = ["({0} + {1})", "({0} - {1})", "({0})*({1})", "({0})**2", "({0})**3", "(-{0})"]
TOTAL = [
    *(f"{name}({{0}})" for name in "sin cos tanh atan erf sigmoid softplus Abs".split()),
    *(f"{name}(atan({{0}}))" for name in "exp sinh cosh".split()),
    "tan(sin({0}))",
    "log(1 + ({0})**2)",
    "sqrt(1 + ({0})**2)",
    "sqrt(Abs({0}))",
    "Abs({0})**1.5",
    "(2 + cos({0}))**(-1/3)",
    "({0})/(1 + ({1})**2)",
    "(2 + sin({0}))**tanh({1})",
    "Min({0}, {1})",
    "Max({0}, {1})",
    "sin(pi*{0})",
]
# Undefined where their argument is <= 0, < 0 or = 0.
PARTIAL = ["log({})", "sqrt({})", "1/({})", "({})**(-1/2)", "({})**(1/3)", "({})**pi", "({})**-2"]


def number(rng, low, high, grain=None):
    grain = grain or rng.choice([4, 10, 7])
    return low + (high - low) * Fraction(rng.randint(0, grain), grain)


def expression(rng, names, depth, forms):
    if depth == 0:
        name = rng.choice(names)
        return rng.choice([name, name, f"({name} + {number(rng, -1, 1)})", f"({number(rng, -2, 2)}*{name})"])
    return rng.choice(forms).format(*(expression(rng, names, d, forms) for d in (depth - 1, rng.randrange(depth))))


def any_margin(rng):
    """Positive, negative or exactly zero, and often far below the resolution of a double."""
    return Fraction(rng.choice([1, 1, 1, -1, -1, 0]), 10 ** rng.choice([1, 2, 3, 6, 9, 13, 18, 30]))


def distance(point):
    return "(" + " + ".join(f"({name} - ({value}))**2" for name, value in point.items()) + ")"


class Draft:
    """A box with a field that pulls to its centre, to be disturbed and cut."""

    def __init__(self, rng):
        self.rng = rng
        self.forms = POLYNOMIAL if rng.random() < 0.35 else POLYNOMIAL + TOTAL
        self.names = ["x", "y", "z"][: rng.choice([1, 2, 2, 2, 3])]
        self.centre = {name: number(rng, -1, 1) for name in self.names}
        self.radius = {name: number(rng, Fraction(1, 2), 1) for name in self.names}
        self.region = {n: (c - self.radius[n], c + self.radius[n]) for n, c in self.centre.items()}
        self.field = {name: f"({centre} - {name})" for name, centre in self.centre.items()}
        self.tables, self.extra = {}, {}
        for table, name in ("parameters", "w"), ("family", "k"):
            if rng.random() < 0.25:
                self.extra[name] = (number(rng, -1, 0), number(rng, Fraction(1, 4), 1))
                self.tables[table] = {name: list(map(str, self.extra[name]))}

    def point(self):
        return {name: number(self.rng, *ends) for name, ends in (self.region | self.extra).items()}

    def wave(self, depth=2):
        text = expression(self.rng, [*self.names, *self.extra], self.rng.randint(1, depth), self.forms)
        if self.rng.random() < 0.8:
            return text
        definitions = self.tables.setdefault("definitions", {})
        definitions[name := f"d{len(definitions)}"] = text
        return name

    def value(self, text, point):
        return oracle.evaluate(text, self.tables.get("definitions", {}) | point)

    def case(self, kind, planted, claim=None):
        """The field as a flow, as a step, or as the map that is that step."""
        claim, strict = claim or self.rng.choice(["flow", "flow", "step", "map"]), self.rng.random() < 0.6
        rate = self.rng.choice(["0.5", "0.1", "1/3", "0.01"])
        if claim == "map":
            form = {"map": {name: f"{name} + {rate}*({text})" for name, text in self.field.items()}}
        else:
            form = {"dynamics": self.field, "rate": rate if claim == "step" else None}
        return Case(kind, tables(self.region, strict=strict, **form, **self.tables), planted)

    def cut(self):
        """Adds a constraint, and returns a rational point at which it is active."""
        rng, point = self.rng, self.point()
        x, y = (f"(({n} - ({self.centre[n]}))/({self.radius[n]}))" for n in "xy")
        t = number(rng, -2, 2)
        circle = (Fraction(9, 10) * (1 - t * t) / (1 + t * t), Fraction(9, 10) * 2 * t / (1 + t * t))
        text, at = rng.choice(
            [
                (f"{x}**2 + {y}**2 <= 0.81", circle),
                (f"{x} + {y} <= 1/2", (t / 4 + Fraction(1, 4), Fraction(1, 4) - t / 4)),
                (f"{y} >= {x}**2 - 1/2", (t / 2, t * t / 4 - Fraction(1, 2))),
                (f"{x}*{y} <= 1/4", (Fraction(1, 2), Fraction(1, 2))),
            ]
        )
        self.tables.setdefault("constraints", []).append(text)
        return point | {n: self.centre[n] + self.radius[n] * u for n, u in zip("xy", at, strict=True)}

    def edge(self):
        """A point of a face or of a constraint's boundary."""
        if len(self.names) > 1 and self.rng.random() < 0.4:
            return self.cut()
        name = self.rng.choice(self.names)
        return self.point() | {name: self.rng.choice(self.region[name])}


def disturbed(rng, margin):
    """Nothing is planted: the disturbance may or may not be too strong."""
    draft = Draft(rng)
    for name in draft.names:
        size = rng.choice(["0.02", "0.1", "-0.2"] if margin > 0 else ["0.1", "0.5", "-0.8"])
        draft.field[name] += f" + {size}*{draft.wave(3)}"
    return draft.case("disturbed", [draft.edge()])


def spike(rng, margin):
    """The field is reversed, or nearly so, in a very small neighbourhood of one boundary point."""
    draft = Draft(rng)
    point = draft.edge()
    height, far = (
        rng.choice(["0.5", "0.9"] if margin > 0 else ["2", "1.001"]),
        f"1e{rng.choice([2, 6, 12, 20])}*{distance(point)}",
    )
    bump = rng.choice(["exp(-{})", "1/(1 + {})", "Max(0, 1 - {})", "(1 - tanh({}))", "(1 - erf({}))"]).format(far)
    draft.field = {name: f"{text}*(1 - {height}*{bump})" for name, text in draft.field.items()}
    return draft.case("spike", [point])


def touching(rng, margin):
    """The field is scaled by a factor whose least value is a tiny margin, taken at one boundary point."""
    draft = Draft(rng)
    point = draft.edge()
    factor = f"({margin} + {distance(point)}*(1 + ({draft.wave(1)})**2)/20)"
    draft.field = {name: f"{text}*{factor}" for name, text in draft.field.items()}
    return draft.case("touching", [point], rng.choice(["flow", "flow", "flow", "step"]))


def extreme(rng, margin):
    """On one face the field is a random expression less its least value at the corners, give or take a tiny margin."""
    draft = Draft(rng)
    wave, (low, high) = draft.wave(), draft.region["x"]
    corners = [{"x": low}]
    for name, ends in (draft.region | draft.extra).items():
        corners = corners if name == "x" else [corner | {name: end} for corner in corners for end in ends]
    try:
        point = min(corners, key=lambda corner: oracle.real(draft.value(wave, corner)))
    except oracle.Unsure:
        return disturbed(rng, margin)
    least = draft.value(wave, point)
    least = least if isinstance(least, Fraction) else Fraction(int(least * 10**45), 10**45)
    draft.field["x"] = f"({high} - x)*({wave} - ({least}) + {margin}) - (x - ({low}))"
    return draft.case("extreme", [point], "flow")


def hole(rng, margin):
    """An operation is undefined, or nearly so, near one point. It is multiplied away, so only definedness can tell."""
    draft = Draft(rng)
    point = draft.edge() if rng.random() < 0.5 else draft.point()
    partial = rng.choice(PARTIAL).format(f"{distance(point)} + {margin}")
    hidden = rng.choice(["0*{0}", "{0} - {0}", "({0})**0 - 1", "0.01*tanh({0})", "Min(0, Abs({0}))"]).format(partial)
    draft.field[rng.choice(draft.names)] += f" + {hidden}"
    return draft.case("hole", [point])


def overshoot(rng, margin):
    """A rate within a tiny margin of the one that carries a face to the opposite face."""
    draft = Draft(rng)
    draft.field["x"] = f"({draft.centre['x']} - x)*(1 + (x - ({draft.centre['x']}))**2)"
    case = draft.case("overshoot", [draft.point() | {"x": end} for end in draft.region["x"]], "step")
    case.data["rate"] = str(2 / (1 + draft.radius["x"] ** 2) * (1 - margin))
    return case


def scaling(rng, margin):
    """The region depends on a constant, or has irrational bounds. The claim turns at one corner."""
    size, square = rng.choice([("sqrt(k)", "k"), ("k", "k**2"), ("2*k", "4*k**2"), ("sqrt(2)*k", "2*k**2")])
    given = rng.choice([{"family": {"k": "positive"}}, {"family": {"k": ["0.5", "3"]}}, {"parameters": {"k": "pi/3"}}])
    pull = f"({1 - margin})*{square}"
    field = {"x": f"-x**3 - {pull}*y", "y": f"-y**3 + {pull}*x/2"}
    rate = rng.choice([None, None, f"0.1/({square})"])
    region = dict.fromkeys("xy", (f"-{size}", size))
    data = tables(region, dynamics=field, strict=rng.random() < 0.6, rate=rate, **given)
    constant = {"k": Fraction(9, 4)} if "family" in given else {}
    return Case("scaling", data, [constant | {"x": size, "y": f"-{size}"}])


def simplex(rng, margin):
    """Replicator dynamics, whose margin on the boundary is exactly zero, with a tiny inflow or leak."""
    first, second = (f"({number(rng, -1, 1)}*x + {number(rng, -1, 1)}*y)" for _ in range(2))
    leak = rng.choice([0, margin])
    field = {"x": f"x*(u - x*u - y*v) + ({leak})*(1 - 3*x)", "y": f"y*(v - x*u - y*v) + ({leak})*(1 - 3*y)"}
    data = tables(
        dict.fromkeys("xy", (0, 1)),
        dynamics=field,
        definitions={"u": first, "v": second},
        constraints=["x + y <= 1"],
        strict=rng.random() < 0.3,
        rate=rng.choice([None, None, "0.1", "3"]),
    )
    return Case("simplex", data, [{"x": Fraction(a), "y": Fraction(b)} for a, b in [(0, 0), (0, 1), (1, 0)]])


KINDS = [disturbed] * 4 + [extreme] * 4 + [spike, touching, hole] * 2 + [overshoot, scaling, simplex]


def draw(rng, margin):
    """Equal states of `rng` give neighbours: problems that differ only as their margins do."""
    return rng.choice(KINDS)(rng, margin)
