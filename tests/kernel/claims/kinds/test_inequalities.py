"""False claims about inequalities and bounds are rejected."""

from functools import partial

from tests.kernel.claims.forging import PROVED, PULLED, low_end, rejects, stated

holds = partial(stated, "holds", holds=["x <= 1"])


trapping = partial(stated, "trapping", dynamics=PULLED, strict=True)


test_inequalities = rejects(
    [
        (holds(holds=[]), {"holds": PROVED}, "there is no inequality"),
        (holds(rate="1"), {"holds": PROVED}, "unknown key 'rate'"),
        (holds(), {"holds": PROVED | {"verdict": "undecided"}}, "need the verdict proved"),
        (holds(constraints=["x >= 2"]), {"holds": PROVED | {"inside": {"x": "0"}}}, "inside"),
        (holds(constraints=["log(x) <= 0"]), {"holds": PROVED | {"inside": {"x": "1"}}}, "region.constraints[1]"),
        (holds(holds=["x + 0*log(x) > 0"]), {"holds": low_end("holds 1")}, "may be undefined at the witness"),
        (
            holds(holds=["x > 0"], constraints=["x >= 0.5"]),
            {"holds": low_end("holds 1", zero="x + 1")},
            "may be outside the region",
        ),
        (trapping(holds=["x > 0"]), PROVED, "claim.holds has no proof"),
        (trapping(holds=["x > 0"]), PROVED | {"holds": low_end("holds 1")}, "unknown key"),
        (trapping(dynamics={"x": "x"}, region={"x": (-1, "1 + 0*log(0)")}), low_end("inward x low"), "undefined"),
        (trapping(steps=3), PROVED, "unknown key 'steps'"),
        (trapping(), PROVED | {"verdict": "undecided"}, "unknown verdict"),
        (stated("bound"), {"holds": PROVED}, "'expression' is missing"),
        (stated("bound", expression="y"), {"holds": PROVED}, "unknown name"),
        (stated("bound", expression="x", greatest=["0", "0"]), {"holds": PROVED}, "unknown key 'greatest'"),
        (stated("bound", expression="x"), {"holds": low_end("holds 1")}, "needs the verdict undefined"),
        (stated("bound", expression="x", least=["0", "0"], greatest=["1", "1"]), {"holds": PROVED}, "is missing"),
    ]
)
