"""The claim of a problem with noise, and the faults in it that need no search."""

from contextlib import suppress

from certify.kernel.claims.kinds.probability import PROBABILITY
from certify.kernel.claims.laws import LAWS, NOISE, Categorical, Draw
from certify.kernel.claims.noise import SCHEDULE, check_steps
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.graph import indices
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.expressions.syntax import Unparsable, parse_application
from certify.kernel.theorems.phrases import number
from certify.model.exact.sketch import Sketch, names_used
from certify.model.reading.expressions import operand
from certify.model.reading.tables import NOISE_KEYS, Tables, uses_calculus


def is_noisy(texts: Tables) -> bool:
    has_key = any(key in texts.get("claim", {}) for key in NOISE_KEYS)
    return "utilities" not in texts and ("noise" in texts or has_key)


def noisy_claim(claim: Tables, sets: Tables, hints: Tables) -> Tables:
    """From the claim about runs that the other tables make."""
    if "goal" in sets or "converges" in claim:
        raise InputError(
            "noise: with noise, the claim is that runs stay in [region] and out of [avoid]; leave out [goal] and "
            "converges, or bound the noise by a range in [parameters]"
        )
    if hints:
        raise InputError("hints: a claim with noise takes none; leave the table out")
    return claim | {"kind": "probability"}


def check_laws(table: Tables) -> None:
    """No other name for a law is guessed at, since N(0, 4) may give a deviation or a variance."""
    for key, text in table.items():
        with suppress(Unparsable):
            if type(text) is not str or parse_application(text, "noise", "a law")[0] in LAWS:
                continue
        usages = (f"{name}({', '.join(law.usage)})" for name, law in LAWS.items() if law is not Categorical)
        raise InputError(
            f"noise.{key}: cannot read {quote(text)}; write one law alone, with plain expressions as arguments: "
            f"{', '.join(usages)} or categorical(p1, p2, ...). The deviation is the standard one, not the variance"
        )


def check_noise(statement: Statement) -> None:
    check_steps(statement)
    sketch = Sketch(statement)
    used = _used_noise(statement, sketch)
    for draw in statement.get(NOISE) or ():
        _check_draw(draw, sketch)
        if used.isdisjoint(draw.names):
            raise InputError(
                f"{draw.place}: the system does not depend on this noise; write {draw.names[0]} into its formulas. For "
                f"noise in a gradient, add {draw.names[0]}*x to the payoff of the player who moves x"
            )
    if (term := statement.get(PROBABILITY)) is not None:
        value = sketch.node(term, PROBABILITY.place).rational
        if value is not None and not 0 < value <= 1:
            raise InputError(
                f"{PROBABILITY.place}: the least chance that a run is safe must be between 0 and 1, and above 0, as "
                f"0.9 is for 90%, not {quote(term)}"
            )
    if (term := statement.get(SCHEDULE)) is not None:
        first = sketch.node(term.substitute({"t": number(ZERO)}), SCHEDULE.place)
        conditions = [(first, True), *sketch.graph.conditions([first])]
        if any(node.rational is not None and strict and node.rational <= 0 for node, strict in conditions):
            raise InputError(f"{SCHEDULE.place}: must be defined and positive from t = 0 on, as 1/(t + 1) is")


def _used_noise(statement: Statement, sketch: Sketch) -> set[str]:
    """Noise that is merely added to a payoff is lost in its derivative."""
    if not uses_calculus(statement.data, "diff"):
        return names_used(statement, statement.field.values())
    nodes = [sketch.node(term, f"{statement.form}.{name}") for name, term in statement.field.items()]
    return {sketch.free[k] for node in nodes for k in indices(node.variables)}


def _check_draw(draw: Draw, sketch: Sketch) -> None:
    for node, strict, demand in LAWS[draw.law]([sketch.node(a, draw.place) for a in draw.arguments]).demands():
        if node.rational is not None and (node.rational < 0 or (strict and node.rational == 0)):
            raise InputError(f"{draw.place}: {demand}")
    spread = draw.arguments[-1]
    is_square = spread.kind == "power" and str(spread.parts[1]) == "2"
    is_constant = names_used(sketch.statement, [spread]).isdisjoint(sketch.statement.region)
    if draw.law in ("normal", "subgaussian") and is_square and is_constant:
        root = operand(spread.parts[0])
        raise InputError(
            f"{draw.place}: {quote(spread)} looks like a variance, but this law takes the standard deviation; write "
            f"{quote(root)}, or {quote(root + '*' + root)} if that is the deviation"
        )
