import json
import math
import random
from copy import deepcopy
from fractions import Fraction
from itertools import product

import pytest

import certify
from certify.cli import main
from certify.prover.partition.contractor import Padded
from tests.paths import CASES, EXAMPLES
from tests.questions.support import assert_rejected, document, ends, headline, line, problem, recheck

DISC = ["x**2 + y**2 <= 1"]
ROOT = math.sqrt(2)


def holds(box, point):
    pairs = zip(map(ends, box.values()), point, strict=True)
    return all(low - 1e-15 * abs(x) <= x <= high + 1e-15 * abs(x) for (low, high), x in pairs)


def assert_exactly(result, points):
    assert (result.verdict, result.complete, len(result.equilibria)) == ("proved", True, len(points))
    assert all(sum(holds(box, point) for box in result.equilibria) == 1 for point in points)
    assert all(high - low <= 1e-9 for box in result.equilibria for low, high in map(ends, box.values()))


@pytest.fixture(scope="module")
def lorenz_result():
    return certify.equilibria(certify.load(EXAMPLES / "lorenz_equilibria.toml"))


@pytest.fixture
def lorenz(lorenz_result):
    return document(lorenz_result)


def test_lorenz_has_three(lorenz_result):
    assert_exactly(lorenz_result, [(-(72**0.5), -(72**0.5), 27), (0, 0, 0), (72**0.5, 72**0.5, 27)])


@pytest.mark.parametrize("eps", ["0.01", "0.04", "0.15"])
def test_the_origin_is_the_only_one_of_the_dirac_gan(eps):
    assert_exactly(certify.equilibria(certify.load(CASES / f"paper/dirac-gan-{eps}.toml")), [(0, 0)])


@pytest.mark.parametrize(
    ("stated", "points"),
    [
        (problem({"x": "x**3 - x", "y": "y"}, (-2, 2)), [(-1, 0), (0, 0), (1, 0)]),
        (problem({"y": "sin(y)", "x": "sin(x)"}, (-4, 4)), list(product((-math.pi, 0, math.pi), repeat=2))),
        (problem({"x": "x*(1 - x - y)", "y": "y*(2 - y**2 - x)"}, (0, 3)), [(0, 0), (1, 0), (0, ROOT)]),
        (problem({"x": "sin(x)", "y": "y**2 - 2"}, {"x": (0, "pi"), "y": (0, 2)}), [(0, ROOT), (math.pi, ROOT)]),
        (
            problem(
                {"x": "x*(3 - 2*x**2 - mean)", "y": "y*(2 - mean)"},
                (0, 1),
                constraints=["x + y <= 1"],
                definitions={"mean": "x*(3 - 2*x**2) + 2*y"},
            ),
            [(0, 0), (1, 0), (0, 1), (1 / ROOT, 1 - 1 / ROOT)],
        ),
        (problem({"x": "x - 0.6", "y": "y - 0.8"}, (-1, 1), constraints=DISC), [(0.6, 0.8)]),
        (problem({"x": "x - 0.6", "y": "y - 0.8001"}, (-1, 1), constraints=DISC), []),
        (problem({"x": "x**2 - 2"}, (0, "1.4142135623731")), [(ROOT,)]),
        (problem({"x": "x**2 - 2"}, (0, "1.41421356237309")), []),
        (problem({"x": "x**2 - 2e-14"}, (-1, 1)), [(-ROOT / 1e7,), (ROOT / 1e7,)]),
        (problem({"x": "x**2 - 2e16"}, (0, 1e9)), [(ROOT * 1e8,)]),
        (problem({"x": "x*y - 2", "y": "x**2 - y**2"}, ("-1e8", "1e8")), [(-ROOT, -ROOT), (ROOT, ROOT)]),
        (problem({"x": "sin(x) - x/2 - y", "y": "y"}, {"x": (1, "1e100"), "y": (-1, 1)}), [(1.895494267033981, 0)]),
        (problem({"x": "x**3 - 2*x", "y": "y - x"}, ("-1e40", "1e40")), [(-ROOT, -ROOT), (0, 0), (ROOT, ROOT)]),
        (problem({"x": "exp(x) - 2"}, (-1000, 1000)), [(math.log(2),)]),
        (problem({"x": "3.5*x*(1 - x)"}, (0, 1), "map"), [(0,), (5 / 7,)]),
        (problem({"x": "Max(0, 1 - 2*y)", "y": "Max(0, 1 - 2*x)"}, (0, 1), "map"), [(0, 1), (1, 0), (1 / 3, 1 / 3)]),
    ],
)
def test_complete_lists(stated, points):
    assert_exactly(certify.equilibria(stated), points)


@pytest.mark.parametrize("seed", range(10))
def test_planted_roots_of_mixed_equations(seed):
    chance = random.Random(seed)
    roots = [chance.sample(range(-12, 13), 3) for _ in "xy"]
    p, q = ("*".join(f"({n} - {root}/7)" for root in own) for n, own in zip("xy", roots, strict=True))
    result = certify.equilibria(problem({"x": f"{p} + {seed}*{q}", "y": f"exp(x)*({q} - {p})"}, (-1, 1)))
    assert_exactly(result, [(a / 7, b / 7) for a, b in product(*roots) if max(abs(a), abs(b)) <= 7])


def test_cubics_in_a_ring_within_vast_bounds():
    field = {f"x{i}": f"x{i}*(2 + 5*x{i}**2) - x{(i + 1) % 8}*(1 + x{(i + 1) % 8}) - 5" for i in range(8)}
    result = certify.equilibria(problem(field, (-1000, 1000)))
    assert_exactly(result, [(1,) * 8])
    assert recheck(document(result)).verdict == "proved"


def test_floats_that_mislead_cost_no_equilibrium(monkeypatch):
    monkeypatch.setattr(Padded, "interval", lambda self, low, high: (low + 0.05, high - 0.05))
    result = certify.equilibria(problem({"x": "sin(3*x + y)", "y": "sin(3*y)"}, (-1.1, 1.1)))
    points = [((i * math.pi - y) / 3, y) for i in (-1, 0, 1) for y in (-math.pi / 3, 0, math.pi / 3)]
    assert_exactly(result, [point for point in points if abs(point[0]) < 1.1])


def test_fifty_firms_that_meet_through_one_total():
    total = "(" + " + ".join(f"x{i}" for i in range(50)) + ")/50"
    field = {f"x{i}": f"exp(1 - q) - x{i}**2" for i in range(50)}
    assert_exactly(certify.equilibria(problem(field, (0.3, 2), definitions={"q": total})), [(1,) * 50])


def test_fifty_variables():
    field = {f"x{i}": f"1 - 3*x{i} - x{i}**3 + x{(i + 1) % 50} + x{(i - 1) % 50}" for i in range(50)}
    assert_exactly(certify.equilibria(problem(field, (-3, 3))), [(0.6823278038280193,) * 50])


@pytest.mark.parametrize(
    ("field", "isolated", "others"),
    [
        ({"x": "x**2*(x - 0.5)", "y": "y - x"}, 1, [(0, 0)]),
        ({"x": "y - x", "y": "x - y"}, 0, [(t / 10, t / 10) for t in range(-10, 11)]),
        ({"x": "x*(x**2 + y**2 - 1)", "y": "y*(x**2 + y**2 - 1)"}, 1, [(math.cos(t), math.sin(t)) for t in range(40)]),
        ({"x": "Abs(x) - 2*x", "y": "y"}, 0, [(0, 0)]),
    ],
)
def test_what_cannot_be_isolated_lies_in_undecided_boxes(field, isolated, others):
    result = certify.equilibria(problem(field, (-1, 1)))
    assert (result.complete, len(result.equilibria)) == (False, isolated)
    assert all(any(holds(box, point) for box in result.undecided) for point in others)
    assert not any(holds(box, (0.5, -0.2)) for box in result.undecided)
    assert "not shown to be complete" in str(result)


def test_an_omitted_equilibrium_is_rejected(lorenz):
    for k in range(3):
        forged = deepcopy(lorenz)
        del forged["statement"]["claim"]["equilibria"][k], forged["proof"]["equilibria"][k]
        assert_rejected(forged, "not inside box")
        cover = forged["proof"]["cover"]
        cover[:] = [["exclude", 1] if s == k + 1 else s - (s > k + 1) if type(s) is int else s for s in cover]
        assert_rejected(forged, "cover")


def test_a_cell_with_an_equilibrium_cannot_be_closed(lorenz):
    lorenz["proof"]["cover"] = [["partition", ["x", "y", "z"], [{"solve": "ppnpn"}]]]
    assert_rejected(lorenz, "do not show")


def test_a_box_of_uniqueness_cannot_swallow_the_others(lorenz):
    del lorenz["statement"]["claim"]["equilibria"][1:], lorenz["proof"]["equilibria"][1:]
    lorenz["proof"]["equilibria"][0]["around"] = lorenz["statement"]["region"]
    lorenz["proof"]["cover"] = [1]
    assert_rejected(lorenz, "row")


def test_a_false_equilibrium_is_rejected(lorenz):
    lorenz["statement"]["claim"]["equilibria"][2]["z"] = ["27.000000001", "27.000000002"]
    assert_rejected(lorenz, "face")
    lorenz["proof"]["equilibria"][2]["exists"] |= {"matrix": [{}, {}, {}], "goals": {}}
    assert_rejected(lorenz, "singular")


def test_a_true_point_cannot_vouch_for_another_box(lorenz):
    lorenz["statement"]["claim"]["equilibria"][1]["z"] = ["0.000000001", "0.000000002"]
    assert_rejected(lorenz, "near z")


def test_an_equilibrium_listed_twice_is_rejected(lorenz):
    for listed in lorenz["statement"]["claim"]["equilibria"], lorenz["proof"]["equilibria"]:
        listed.append(listed[0])
    assert_rejected(lorenz, "meet")


def test_an_equilibrium_outside_the_constraints_is_rejected(lorenz):
    lorenz["statement"]["constraints"] = ["x <= 8"]
    assert_rejected(lorenz, "inside constraint 1")


def test_an_unfinished_cover_and_hidden_undecided_boxes_are_rejected(lorenz):
    lorenz["proof"]["cover"].pop()
    assert_rejected(lorenz, "leaves a piece open")
    forged = document(certify.equilibria(problem({"x": "x**3"}, (-1, 1))))
    forged["statement"]["claim"]["undecided"] = []
    assert_rejected(forged, "not inside box")


def test_a_hull_that_cuts_off_an_equilibrium_is_rejected():
    forged = document(certify.equilibria(problem({"x": "x - 3.1"}, (0, "pi"))))
    forged["statement"]["claim"]["equilibria"] = []
    forged["proof"] |= {"hull": {"x": ["0", "3"]}, "equilibria": [], "cover": [["exclude", 1]]}
    assert_rejected(forged, "hull")


def test_the_order_of_keys_means_nothing():
    result = certify.equilibria(problem({"y": "y**2 - 2 + x", "x": "x - y/3"}, (-3, 3)))
    assert certify.check(json.dumps(document(result), sort_keys=True).encode()).equilibria == result.equilibria


def test_an_undefined_system(lorenz):
    assert certify.equilibria(problem({"x": "1/x"}, (-1, 1))).verdict == "undefined"
    lorenz["statement"]["dynamics"]["x"] += " + 0/x"
    assert_rejected(lorenz, "defined")


COSINE = problem({"x": "cos(x)"}, (0, 1), "map")
SPIRAL = problem({"x": "-x + 2*y", "y": "-y - 2*x"}, (-1, 1), constraints=DISC, rate=0.1)
LOPSIDED = problem({"x": "-x + 50*y", "y": "-y"}, {"x": (-100, 100), "y": (-1, 1)}, rate=0.5)


@pytest.mark.parametrize(("stated", "best"), [(COSINE, math.sin(1)), (SPIRAL, 0.85**0.5), (LOPSIDED, 0.5)])
def test_contractions(stated, best):
    result = certify.equilibria(stated)
    assert best <= Fraction(result.contraction["factor"]) <= best + (1 - best) / 10
    assert result.complete
    forged = document(result)
    for factor in f"{best - 0.001:.4f}", "1", "-0.99":
        forged["statement"]["claim"]["contraction"]["factor"] = factor
        assert recheck(forged).verdict == "rejected"


def test_a_contraction_needs_a_convex_trapping_region():
    forged = document(certify.equilibria(problem({"x": "-x/2"}, (-1, 1), "map")))
    forged["statement"]["region"]["x"] = ["-0.1", "1"]
    forged["proof"]["equilibria"][0]["around"]["x"] = ["-0.1", "1"]
    assert_rejected(forged, "step x low")
    assert "contraction" not in certify.equilibria(problem({"x": "-x/2"}, (-0.1, 1), "map")).facts
    pieces = problem({"x": "1.5 + x/10"}, (-2, 2), "map", constraints=["x**2 >= 1"])
    assert "contraction" not in certify.equilibria(pieces).facts
    whole = document(certify.equilibria(problem({"x": "1.5 + x/10"}, (-2, 2), "map")))
    whole["statement"]["constraints"] = ["x**2 >= 1"]
    whole["proof"]["contraction"]["trapping"] = document(certify.prove(pieces))["proof"]
    assert_rejected(whole, "convex")


def test_bad_input():
    with pytest.raises(certify.InputError, match=r"region\.x: .*1e150"):
        certify.equilibria(problem({"x": "x"}, (0, "1e400")))
    with pytest.raises(certify.InputError, match=r"parameters\.a: .* one value"):
        certify.equilibria(problem({"x": "a - x"}, (-1, 1), parameters={"a": (0, 1)}))
    with pytest.raises(certify.InputError, match="empty"):
        certify.equilibria(problem({"x": "x"}, (-1, 1), constraints=["x >= 2"]))


def test_command_line(tmp_path, capsys):
    file, saved = str(EXAMPLES / "lorenz_equilibria.toml"), str(tmp_path / "lorenz.json")
    assert main(["equilibria", file, "--json", "-o", saved]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["complete"], answer["equilibria"][1]) == (True, {name: ["0", "0"] for name in "xyz"})
    assert main(["check", saved, "--against", file]) == 5
    assert main(["check", saved, "--against", file, "--kind", "equilibria"]) == 0


WELLS = {"x": "y", "y": "x - x**3 - y/2"}


@pytest.mark.parametrize(
    ("dynamics", "rate", "labels"),
    [
        (WELLS, None, ["stable", "unstable", "stable"]),
        (WELLS, 0.5, ["unstable", "unstable", "unstable"]),
        ({"x": "y", "y": "x - x**3"}, None, [None, "unstable", None]),
        ({"x": "2 - x**2", "y": "x/2 - y"}, 0.1, ["unstable", "stable"]),
    ],
)
def test_stability_is_that_of_the_files_own_dynamics(dynamics, rate, labels):
    result = certify.equilibria(certify.Problem(dynamics, dict.fromkeys("xy", (-2, 2)), rate=rate))
    assert result.facts["stability"] == labels
    for k in (k for k, label in enumerate(labels) if label):
        forged = document(result)
        hint = forged["proof"]["equilibria"][k]["stability"]
        hint |= {"growing": 0 if hint["growing"] else 1, "euclidean": True}
        assert recheck(forged).verdict == "rejected"


def test_convergence_where_no_norm_contracts_the_whole_region():
    square = dict.fromkeys("xy", (-1, 1))
    result = certify.equilibria(certify.Problem({"x": "y - x**3", "y": "-x - y**3 - y/2"}, square))
    assert result.facts["convergence"]["equilibrium"] == {"x": ["0", "0"], "y": ["0", "0"]}
    forged = document(certify.equilibria(certify.Problem({"x": "y - x**3", "y": "-x - y**3 + y/2"}, square)))
    assert "runs" not in forged["proof"]
    forged["proof"]["runs"] = document(result)["proof"]["runs"]
    assert recheck(forged).verdict == "rejected"


def test_stability_is_checked_against_the_rate_of_the_problem():
    def decay(rate):
        return certify.Problem({"x": "x - x**3"}, {"x": (0.5, 2)}, rate=rate)

    for certified in None, 0.1:
        result = certify.equilibria(decay(certified))
        assert result.facts["stability"] == ["stable"]
        assert certify.check(result, against=decay(certified), kind="equilibria").verdict == "proved"
        assert "claim.rate" in certify.check(result, against=decay(1.5), kind="equilibria").facts["reason"]


def test_an_incomplete_list_is_undecided_and_keeps_what_was_certified(tmp_path, capsys):
    line("x**2*(x - 0.5)").save(tmp_path / "p.toml")
    assert main(["equilibria", str(tmp_path / "p.toml"), "-o", str(tmp_path / "c.json")]) == 3
    assert capsys.readouterr().out.startswith("UNDECIDED: 1 equilibrium enclosed, and the list is not shown")
    checked = certify.check(tmp_path / "c.json")
    assert (checked.verdict, checked.complete, len(checked.equilibria)) == ("proved", False, 1)
    assert "not shown to be complete" in headline(checked)


@pytest.mark.parametrize(
    ("field", "rate", "said"),
    [
        ("-x", None, "tends to an equilibrium"),
        ("-x", 0.5, "converges to the equilibrium"),
        ("-x", 3, "is unstable"),
        ("-x - 9*x**3", 0.5, "convergence to the equilibrium from all of t is not shown"),
    ],
)
def test_equilibria_says_what_is_known_of_convergence(field, rate, said):
    assert said in str(certify.equilibria(line(field, rate=rate))).lower()
