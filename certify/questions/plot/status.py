"""The line under a picture that says what the kernel has verified."""

from certify.kernel.certificate import Theorem
from certify.kernel.claims.dynamics import RATE, is_flow
from certify.kernel.claims.runs import AVOID, CONVERGES, GOAL, STEPS, UNTIL_EXIT
from certify.kernel.claims.statement import Statement
from certify.report.tex.layout import in_words


def status(theorem: Theorem | None) -> str:
    """What the kernel has verified, in a few words."""
    if theorem is None:
        return "Not verified: drawn from the problem alone"
    statement, verdict, facts = theorem.statement, theorem.finding.verdict, theorem.finding.facts
    if facts.get("holds") is False:
        return "Verified: an inequality of the claim fails at the witness"
    if verdict == "undefined":
        return "Verified: the system is undefined at a point of the region"
    if statement.kind in ("probability", "risk"):
        chance = facts["probability"]
        return f"Verified: with probability at least {chance}, a run from the start {_promise(statement)}"
    if statement.kind == "qos" and "risk" in facts:
        return f"Verified: the targets are feasible, and the probability of an alarm is at most {facts['risk']}"
    if statement.kind == "qos":
        return f"Verified: the targets are {'feasible' if facts['feasible'] else 'not feasible'}"
    if statement.kind == "runs" and verdict == "proved":
        return f"Verified: every run from the start {_promise(statement)}"
    if statement.kind == "runs":
        return "Verified: the claim about runs from the start is false"
    if headline := theorem.headline():
        return f"Verified: {headline}"
    if is_flow(statement) and verdict == "refuted":
        failure = "does not point strictly inward" if statement.claim["strict"] else "points outward"
        return f"Verified: the field {failure} at the witness"
    quality = "strictly trapping" if statement.claim["strict"] else "invariant"
    if verdict != "proved":
        quality = f"not {quality}"
    if statement.form == "map":
        return f"Verified: the region is {quality}"
    if statement.get(RATE) is None:
        return f"Verified: the region is {quality} for the flow"
    rate = f"rate {statement.get(RATE)}" if len(str(statement.get(RATE))) < 17 else "its rate"
    return f"Verified: the region is {quality} at {rate}"


def _promise(statement: Statement) -> str:
    """What a claim about runs says of each."""
    parts = ["is defined" if statement.get(UNTIL_EXIT) else "stays in the region"]
    further = {
        "keeps out of the avoided set": statement.get(AVOID),
        "ends up in the goal": statement.get(GOAL),
        "converges": statement.get(CONVERGES),
    }
    parts += [text for text, claimed in further.items() if claimed]
    limits = [f"up to step {steps}"] if (steps := statement.get(STEPS)) else []
    if statement.get(UNTIL_EXIT):
        limits.append("while it has never been outside the region")
    return ", ".join([in_words(parts), *limits])
