"""The system that a game and its rule stand for, written from docs/reference/games.md, with no code of certify."""

from fractions import Fraction

import numpy as np

from .calculus import derivative
from .cases import names_in
from .oracle import substitute

GIVING_F = ["gradient", "replicator", "logit", "boltzmann_q", "lola", "lookahead", "q_learning"]


def system_of(data):
    """`data` with dynamics or a map in place of its game."""
    if "learning" not in data:
        return data
    play, options = Play(data), dict(data["learning"])
    rule = options.pop("rule")
    formulas = getattr(play, rule)(**options)
    if rule in GIVING_F or (rule == "own" and "{h}" not in options["formula"]):
        return play.data | {"dynamics": formulas}
    return play.data | {"map": formulas, "rate": None}


def shares_of(arrays):
    sizes = np.shape(arrays[0])
    return [[f"{letter}{k + 1}" for k in range(size)] for letter, size in zip("xyz", sizes, strict=False)]


def expected_payoffs(arrays):
    shares = shares_of(arrays)
    if len(arrays) == 1:
        arrays = [arrays[0], [[f"-({entry})" for entry in row] for row in arrays[0]]]
    payoffs = {}
    for own, array in zip(shares, arrays, strict=True):
        terms = [
            "*".join([f"({entry})", *(names[k] for names, k in zip(shares, actions, strict=True))])
            for actions, entry in np.ndenumerate(np.array(array))
        ]
        payoffs[", ".join(own)] = " + ".join(terms)
    return payoffs


class Play:
    """Each rule is a method that takes its options and gives a formula for each variable."""

    def __init__(self, data):
        self.data = data | {table: dict(data.get(table, {})) for table in ("definitions", "parameters", "region")}
        payoffs = expected_payoffs(data["arrays"]) if "arrays" in data else data.get("payoffs")
        payoffs = payoffs or {player: f"-({loss})" for player, loss in data["losses"].items()}
        self.players = [names_in(player) for player in payoffs]
        self.simplices = [names_in(group) for group in data.get("simplex", [])]
        self.noise = [name for name, value in self.data["parameters"].items() if isinstance(value, list)]
        self.h, self.slopes, self.payoffs = f"({data['rate']})", {}, {}
        for player, written in payoffs.items():
            payoff = substitute(written, self.data["definitions"])
            self.payoffs |= dict.fromkeys(names_in(player), payoff)
            domain = f" + 0*({payoff})" if "log" in payoff else ""
            self.slopes |= {x: derivative(payoff, x) + domain for x in names_in(player)}

    def named(self, formula):
        name = f"_{len(self.data['definitions'])}"
        self.data["definitions"][name] = formula
        return name

    def g(self, at=None):
        return {x: self.named(substitute(slope, at or {})) for x, slope in self.slopes.items()}

    def fresh_noise(self, suffix):
        copies = {name: f"{name}_{suffix}" for name in self.noise}
        self.data["parameters"] |= {copy: self.data["parameters"][name] for name, copy in copies.items()}
        return copies

    def previous(self):
        region, before = self.data["region"], {x: f"{x}_prev" for x in self.slopes}
        for x, name in before.items():
            low, high = map(Fraction, region.get(x, [0, 1]))
            room = (high - low) / 1000 if self.data["strict"] else 0
            region.setdefault(name, [str(low - room), str(high + room)])
        self.data["simplex"] = [", ".join(s) for s in self.simplices + [[before[x] for x in s] for s in self.simplices]]
        return before

    def gradient(self, at=None):
        g = self.g(at)
        for shares in self.simplices:
            mean = self.named(f"({' + '.join(g[x] for x in shares)})/{len(shares)}")
            g |= {x: f"({g[x]} - {mean})" for x in shares}
        return g

    def step(self, direction):
        return {x: self.named(f"{x} + {self.h}*{change}") for x, change in direction.items()}

    def projected_gradient(self, bounds=None):
        moved = self.step(self.g())
        for shares in self.simplices:
            level = self.named(f"waterline({', '.join(moved[x] for x in shares)})")
            moved |= {x: f"Max({moved[x]} - {level}, 0)" for x in shares}
        limits = dict.fromkeys(moved, bounds) if isinstance(bounds, list) else bounds or {}
        for x, (low, high) in limits.items():
            moved[x] = f"Max({moved[x]}, {low})" if high == "inf" else f"Min(Max({moved[x]}, {low}), {high})"
        return moved

    def alternating(self):
        moved = {}
        for own in self.players:
            g = self.gradient(moved | self.fresh_noise(f"for_{own[0]}") if moved else None)
            moved |= self.step({x: g[x] for x in own})
        return moved

    def extragradient(self):
        return self.step(self.gradient(self.step(self.gradient()) | self.fresh_noise("ahead")))

    def optimistic(self):
        before = self.previous()
        now, then = self.gradient(), self.gradient(before | self.fresh_noise("prev"))
        return self.step({x: f"(2*{now[x]} - {then[x]})" for x in now}) | {name: x for x, name in before.items()}

    def momentum(self, momentum):
        before = self.previous()
        moved = {x: f"{step} + ({momentum})*({x} - {before[x]})" for x, step in self.step(self.gradient()).items()}
        return moved | {name: x for x, name in before.items()}

    def adam(self, beta1, beta2, epsilon):
        step = {}
        for x, g in self.g().items():
            m = step[f"m_{x}"] = self.named(f"({beta1})*m_{x} + (1 - ({beta1}))*{g}")
            v = step[f"v_{x}"] = self.named(f"({beta2})*v_{x} + (1 - ({beta2}))*{g}**2")
            step[x] = f"{x} + {self.h}*{m}/(sqrt({v}) + {epsilon})"
        return step

    def lookahead(self, foresight):
        now, field = self.g(), {}
        for own in self.players:
            ahead = {y: self.named(f"{y} + ({foresight})*{now[y]}") for y in now if y not in own}
            g = self.g(ahead | self.fresh_noise(f"for_{own[0]}"))
            field |= {x: g[x] for x in own}
        return field

    def lola(self, foresight):
        field = self.g()
        for own in self.players:
            for x, y in ((x, y) for x in own for y in self.slopes if y not in own):
                field[x] += f" + ({foresight})*({derivative(self.payoffs[x], y)})*({derivative(self.slopes[y], x)})"
        return field

    def q_learning(self, temperature):
        """For players with one variable each."""
        g = self.g({x: self.named(f"sigmoid(q_{x}/({temperature}))") for x in self.slopes})
        return {f"q_{x}": f"{g[x]} - q_{x}" for x in g}

    def own(self, formula):
        return {x: formula.format(x=x, g=g, h=self.h) for x, g in self.g().items()}

    def mixed(self, formula):
        """`formula(x, g, actions)` for each share x with payoff g. `actions` holds those pairs for its player."""
        g, formulas = self.g(), {}
        for own in self.players:
            actions = [(x, g[x]) for x in own]
            if own not in self.simplices:
                actions.append((f"(1 - {own[0]})", "0"))
            formulas |= {x: formula(x, g[x], actions) for x in own}
        return formulas

    def replicator(self, mutation="0"):
        def formula(x, g, actions):
            return f"{x}*({g} - {over(actions, '{x}*{g}')}) + ({mutation})*(1/{len(actions)} - {x})"

        return self.mixed(formula)

    def multiplicative_weights(self):
        weight = f"{{x}}*exp({self.h}*{{g}})"
        return self.mixed(lambda x, g, actions: f"{weight.format(x=x, g=g)}/{over(actions, weight)}")

    def logit(self, temperature):
        weight = f"exp({{g}}/({temperature}))"
        return self.mixed(lambda x, g, actions: f"{weight.format(g=g)}/{over(actions, weight)} - {x}")

    def boltzmann_q(self, temperature):
        u = f"({{g}} - ({temperature})*log({{x}}))"
        return self.mixed(lambda x, g, actions: f"{x}*({u.format(x=x, g=g)} - {over(actions, '{x}*' + u)})")


def over(actions, term):
    return f"({' + '.join(term.format(x=x, g=g) for x, g in actions)})"
