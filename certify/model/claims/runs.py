"""Which claim the tables make about runs, and its keys as the kernel reads them."""

import re

from certify.kernel.errors import InputError, quote
from certify.kernel.expressions.syntax import parse
from certify.model.exact.sketch import rational_value
from certify.model.reading.tables import RUN_KEYS, Tables

from .noise import check_laws, is_noisy, noisy_claim

_THOUSANDS = re.compile(r"[0-9]{1,3}\.000")


def with_claim_about_runs(texts: Tables, sets: Tables, hints: Tables) -> Tables:
    """`converges = false` and `until_exit = false` claim nothing, but they too say what the claim is about."""
    written = texts.get("claim", {})
    if not sets and written.keys().isdisjoint(RUN_KEYS) and not is_noisy(texts):
        if hints:
            raise InputError("hints: these help a claim about runs; add [start], [avoid], [goal] or converges = true")
        return texts
    if "strict" in written:
        raise InputError("claim.strict: this goes with a trapping region; leave it out of a claim about runs")
    claim = {"kind": "runs"} | {key: value for key, value in written.items() if value is not False}
    if "steps" in claim:
        claim["steps"] = _whole_number(claim["steps"])
    if is_noisy(texts):
        check_laws(texts.get("noise", {}))
        claim = noisy_claim(claim, sets, hints)
    return texts | {"claim": claim}


def _whole_number(text: object) -> int:
    if _THOUSANDS.fullmatch(str(text)):
        raise InputError(f"claim.steps: the point in {quote(text)} is ambiguous; write digits alone, as in 10000")
    try:
        value = rational_value(parse(text))
    except InputError:
        value = None
    if value is None or value.q != 1:
        raise InputError(
            f"claim.steps: expected a whole number, such as 1000, not {quote(text)}; leave it out to mean for ever"
        )
    return int(value.p)
