"""Statements about noise, and barriers, that one check alone stands against."""

from tests.kernel.claims.forging import rejects, stated, where

NO_BARRIER = {"verdict": "proved", "goals": {}, "anchor": {"x": "0"}, "barriers": []}
SURELY = {"verdict": "proved", "goals": {}}
SURELY |= {"surely": {"verdict": "proved", "safety": {"steps": [["stays"]], "goals": {}}}}
SHRINKING = {"rate": None, "steps": None, "schedule": "1/(t + 1)"}


def noisy(law="uniform(-1, 1)", **changes):
    entries = {"noise": {"w": law}, "dynamics": {"x": "w - x"}, "rate": "0.1", "steps": 10, "probability": "0.5"}
    return stated("probability", **{key: value for key, value in (entries | changes).items() if value is not None})


def categorical(arguments):
    return noisy(noise={"w, v": f"categorical({arguments})"})


def barrier(**changes):
    hint = {"covers": ["x high"], "times": [0, 10], "start": "-1", "leaks": ["-9"]}
    terms = [{"slopes": {"x": "9"}, "offsets": {"0": "-8", "10": "-8"}}]
    return NO_BARRIER | {"barriers": [hint | {"terms": terms} | changes], "size": "1"}


def tail(terms=None, **changes):
    proof = barrier(tail={"span": "1", "size": "1.1", "depth": "9", "excess": "99"} | changes)
    return proof if terms is None else barrier(tail=proof["barriers"][0]["tail"], terms=terms)


test_statements = rejects(
    [
        (noisy("cauchy(1)"), SURELY, "unknown law"),
        (noisy("normal(0, 1) + 5"), SURELY, "noise.w"),
        (noisy("normal"), SURELY, "expected a law"),
        (noisy(noise={"pi": "normal(0, 1)"}, dynamics={"x": "pi"}), NO_BARRIER, "the name is taken"),
        (noisy("normal(1)"), SURELY, "write this law"),
        (noisy(noise={"w, v": "normal(0, 1)"}), SURELY, "write this law"),
        (categorical("1"), SURELY, "one name for each probability"),
        (noisy(noise={}), SURELY, "the table is empty"),
        (noisy(noise=None, dynamics={"x": "-x"}), NO_BARRIER, "needs a table [noise]"),
        (noisy(noise={"v": "normal(0, 1)", "w": "normal(v, 1)"}), NO_BARRIER, "cannot depend on v"),
        (noisy(holds=["w <= 1"]), SURELY, "cannot depend on w"),
        (noisy(rate=None), NO_BARRIER, "not for a flow"),
        (noisy(dynamics=None, utilities={"x": "w"}), NO_BARRIER, "not for a flow"),
        (noisy(dynamics=None, map={"x": "w"}), NO_BARRIER, "takes no step size"),
        (noisy(schedule="0.1"), NO_BARRIER, "either a rate or a schedule"),
        (noisy(rate=None, schedule="x**2"), NO_BARRIER, "cannot depend on x"),
        (noisy(rate=None, schedule="t", parameters={"t": "0.1"}), NO_BARRIER, "rename the t"),
        (noisy(strict=True), SURELY, "unknown key 'strict'"),
        (noisy(probability="1.5"), SURELY, "probability 2"),
        (noisy(probability="-0.5"), SURELY, "probability 1"),
        (noisy(probability="0*log(k)", family={"k": (0, 1)}), SURELY, "claim.probability"),
        (noisy(avoid=where("log(x) > 9")), barrier(covers=["avoid 1"]), "avoid.constraints[1]"),
    ]
)

test_laws = rejects(
    [
        (noisy("bernoulli(x)"), SURELY, "law w 1"),
        (noisy("bernoulli(1 + x**2)"), NO_BARRIER, "law w 2"),
        (categorical("-1, 2"), NO_BARRIER, "law w 1"),
        (categorical("0.4, 0.5"), NO_BARRIER, "law w 3"),
        (categorical("0.6, 0.5"), NO_BARRIER, "law w 4"),
        (noisy("exponential(x**2)"), NO_BARRIER, "law w 1"),
        (noisy("subgaussian(x)"), NO_BARRIER, "law w 1"),
        (noisy("uniform(x, 0)"), NO_BARRIER, "law w 1"),
        (noisy("normal(0*log(x), 1)"), NO_BARRIER, "argument"),
        (noisy("exponential(0.9)"), barrier(), "moment"),
        (noisy(noise={"v": "normal(0, 1)", "w": "normal(0, 1)"}, dynamics={"x": "v*w"}), barrier(), "not an affine"),
        (noisy(dynamics={"x": "Max(x, w)"}), barrier(), "not an affine"),
    ]
)

LEAVES = {"verdict": "refuted", "run": {"from": {"x": "1"}, "fails": "leaves", "steps": 1}}
LEAVES["run"]["parameters"] = [[0, {"w": "2"}]]
LOW = [{"slopes": {"x": "9"}, "offsets": {"0": "-9.5", "10": "-9.5"}}] * 2

test_proofs = rejects(
    [
        (noisy(), SURELY | {"verdict": "refuted"}, "needs the verdict proved"),
        (noisy(), SURELY | {"barriers": []}, "unknown key 'barriers'"),
        (noisy(), NO_BARRIER | {"tail": {}}, "unknown key 'tail'"),
        (noisy(**SHRINKING), SURELY, "bounded noise and a fixed rate"),
        (noisy("uniform(2, 3)"), SURELY | {"surely": LEAVES}, "not proved for the worst noise"),
        (noisy(dynamics={"x": "w - x", "y": "-y"}), NO_BARRIER | {"anchor": {"x": "x", "y": "0"}}, "one fixed point"),
        (noisy(constraints=["x**2 >= 0.25"], start={"x": (1, 1)}), NO_BARRIER, "which is curved"),
        (noisy(**SHRINKING), NO_BARRIER, "needs a bound on the size"),
        (noisy(rate=None, schedule="t"), NO_BARRIER | {"size": "1"}, "longest"),
        (noisy(), barrier(times=[9, 10], terms=[]), "must rise from 0"),
        (noisy(), barrier(times=[0, 0, 10], leaks=["-9", "-9"]), "must rise from 0"),
        (noisy(), barrier(leaks=[]), "one leak for each stage"),
        (noisy(**SHRINKING), tail(terms=[]), "a tail needs a term"),
        (noisy(**SHRINKING), tail(terms=LOW), "cover tail"),
        (noisy(**SHRINKING), tail(size="0.01"), "envelope"),
        *((noisy(**SHRINKING), tail(**{key: "0"}), "not summable") for key in ("span", "size")),
        (noisy(**SHRINKING), tail(excess="-1"), "not summable"),
        (noisy(**SHRINKING), tail(depth="1"), "not summable"),
        (noisy(**SHRINKING | {"schedule": "t + 1"}), tail(depth="-9"), "not summable"),
    ]
)
