"""The claim of a problem with noise, and the faults in it that need no search."""

from certify.kernel.claims.kinds.probability import PROBABILITY
from certify.kernel.claims.laws import LAWS, NOISE
from certify.kernel.claims.noise import SCHEDULE, check_steps
from certify.kernel.claims.statement import Statement
from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.numbers import ZERO
from certify.kernel.theorems.phrases import number

from .sketch import Sketch
from .tables import NOISE_KEYS, Tables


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


def check_noise(statement: Statement) -> None:
    check_steps(statement)
    sketch = Sketch(statement)
    for draw in statement.get(NOISE) or ():
        for node, strict, demand in LAWS[draw.law]([sketch.node(a, draw.place) for a in draw.arguments]).demands():
            if node.rational is not None and (node.rational < 0 or (strict and node.rational == 0)):
                raise InputError(f"{draw.place}: {demand}")
    if (term := statement.get(PROBABILITY)) is not None:
        value = sketch.node(term, PROBABILITY.place).rational
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"{PROBABILITY.place}: must be between 0 and 1, as 0.9 is for 90%, not {quote(term)}")
    if (term := statement.get(SCHEDULE)) is not None:
        first = sketch.node(term.substitute({"t": number(ZERO)}), SCHEDULE.place)
        conditions = [(first, True), *sketch.graph.conditions([first])]
        if any(node.rational is not None and strict and node.rational <= 0 for node, strict in conditions):
            raise InputError(f"{SCHEDULE.place}: must be defined and positive from t = 0 on, as 1/(t + 1) is")
