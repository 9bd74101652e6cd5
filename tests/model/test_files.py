import re
import subprocess
import sys
from importlib import import_module

import pytest

import certify
from tests.paths import EXAMPLES, ROOT

CLEAN = """name = "2×2 “game”"

[parameters]
eps = 0.03

[dynamics]
x = "-x**3 + eps*y"
y = "-y*pi"

[region]
x = [-0.1, 0.5]
y = [-1, 1000]
constraints = ["x + y <= 2", "x >= -1"]

[claim]
rate = 0.5
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "problem.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return certify.load(path)

    return load


def edited(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("name", "\ufeffname"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("**", "^"),
        ("-", "\u2212"),
        ("-", "\u2013"),
        ("eps*y", "eps×y"),
        ("eps*y", "eps·y"),
        ("<=", "≤"),
        (">=", "≥"),
        (" = ", "\u00a0=\u00a0"),
        (" + ", "\u202f+\u00a0"),
        ("*pi", "*π"),
        ("0.03", "+3e-2"),
        ("0.03", "0.0_3"),
        ("0.03", '"0.030"'),
        ("1000", "1_000"),
        ("1000", "+1_0.0e0_2"),
        ("rate = 0.5", "rate = 0.5  # it's “safe”\nstrict = true"),
    ],
)
def test_a_file_as_people_type_it_is_the_same_problem(load, old, new):
    clean, typed = load(CLEAN), load(edited(old, new))
    assert (typed.statement.data, typed.name) == (clean.statement.data, "2×2 “game”")


def test_greek_names_need_no_quotes_and_the_micro_sign_is_mu(load):
    problem = load(
        '[parameters]\n\u00b5 = 2\n[dynamics]\nθ = "-\u03bc*θ + π1 - π"\nπ1 = 0\n[region]\n"θ" = [0, 1]\nπ1=[0,1]'
    )
    assert problem.statement.data["parameters"] == {"\u03bc": "2"}
    assert problem.statement.data["dynamics"]["θ"] == "-\u03bc*θ + π1 - pi"


@pytest.mark.parametrize("number", ["0.1000000000000000000000001", "1e-400", "1e400"])
def test_decimals_are_exact(load, number):
    assert load(edited("0.03", number)).statement.data["parameters"]["eps"] == number


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.03", "nan", ["parameters.eps", "finite"]),
        ("1000", "+inf", ["region.y", "finite", "constraint"]),
        ("0.03", "true", ["parameters.eps", "not true"]),
        ("0.03", "2024-01-02", ["parameters.eps", "date"]),
        ("0.03", "1e999999999", ["parameters.eps", "limit"]),
        ("0.03", "9" * 5000, ["limit"]),
        ("0.03", "0x" + "f" * 5000, ["parameters.eps", "limit"]),
        ("0.03", '"9**9**9"', ["parameters.eps", "limit"]),
        ("x**3", "9^9^9", ["dynamics.x", "limit"]),
        ("0.03", "[" * 3000 + "]" * 3000, ["nested"]),
        ("0.03", "[" * 30 + "]" * 30, ["parameters.eps", "nested"]),
        ("eps = ", "a." * 3000 + "eps = ", ["nested"]),
        ("0.03", "0,03", ["line 4", "eps", "point"]),
        ("0.03", '"0,03"', ["parameters.eps", "point"]),
        ("[-0.1, 0.5]", "[0,1, 0,5]", ["region.x", "point"]),
        ("[-0.1, 0.5]", "[0,05, 1]", ["line 11", "point"]),
        ("x**3", "Max(x, 0,5)", ["dynamics.x", "point"]),
        ("[-0.1, 0.5]", "[0.1; 0.5]", ["line 11", "comma"]),
        ("[-0.1, 0.5]", "(0.1, 0.5)", ["line 11", "square brackets"]),
        ("[-0.1, 0.5]", "[0, 1/3]", ["line 11", "quotes"]),
        ("[-0.1, 0.5]", "0.5", ["region.x", "[low, high]"]),
        ('y = "-y', 'dy/dt = "-y', ["line 8", "name alone"]),
        ("name =", "```toml\nname =", ["line 1", "fence"]),
        ("rate = 0.5", "rate = [0.1, 0.5]", ["claim.rate", "one value"]),
        ("0.03", ".03", ["line 4", "0.5"]),
        ("0.03", "8/3", ["line 4", "quotes"]),
        ('"-y*pi"', "“-y*pi”", ["line 8", "straight quotes"]),
        ('"-y*pi"', '"-y*pi', ["line 8", "close the quotes"]),
        ("eps*y", "2y", ["dynamics.x", "2*y"]),
        ("eps*y", "sinn(y)", ["dynamics.x", "'sin'"]),
        ("eps*y", "epss*y", ["dynamics.x", "'eps'"]),
        ("[dynamics]", "[dynamic]", ["'dynamic'", "did you mean 'dynamics'"]),
        ("[claim]", "[CLAIM]", ["did you mean 'claim'"]),
        ("[claim]", "[[claim]]", ["claim", "table"]),
        ("rate =", "rat =", ["claim", "did you mean 'rate'"]),
        ("rate = 0.5", 'kind = "qos"', ["claim", "unknown key 'kind'"]),
        ("rate = 0.5", "strict = 0", ["claim.strict", "true or false"]),
        ("rate = 0.5", "strict = False", ["line 16", "lower case"]),
        ("constraints", "constraint", ["region", "did you mean 'constraints'"]),
        ("name =", "nam =", ["did you mean 'name'"]),
        ("[claim]\n", "", ["region.rate", "under [claim]"]),
        ("[claim]", "[definitions]", ["definitions.rate", "under [claim]"]),
        ("eps = 0.03", "eps = 0.03\nstrict = false", ["parameters.strict", "under [claim]"]),
        ("name =", "rate = 1\nname =", ["rate", "[claim]"]),
        ("rate = 0.5", 'constraints = ["x <= 1"]', ["claim.constraints", "under [region]"]),
        ("rate = 0.5", 'name = "A"', ["claim.name", "above the first table"]),
        ("rate = 0.5", "rate = 0.5\nrate = 1", ["line 17", "twice"]),
        ("eps = 0.03", "eps = 1\n'\u00b5' = 1\n'\u03bc' = 2", ["twice"]),
        ("[-0.1, 0.5]", "[0.5, -0.1]", ["region.x", "reversed"]),
        ("0.03", '["1/2", "1/3"]', ["parameters.eps", "reversed"]),
        ("rate = 0.5", "rate = 0", ["claim.rate", "positive"]),
        ("rate = 0.5", 'rate = "-eps"', ["claim.rate", "positive"]),
        ("[dynamics]", "[map]", ["claim.rate", "no rate"]),
        ("[parameters]", "[map]", ["not both"]),
        ("[parameters]", "[targets]", ["targets", "[utilities]"]),
        ("[parameters]", "[family]", ["family.eps", "positive"]),
        ("x + y <= 2", "x + y < 2", ["region.constraints[1]", "<="]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_one_message_with_the_file_the_place_and_the_fix(load, old, new, words):
    with pytest.raises(certify.InputError) as caught:
        load(edited(old, new))
    source, _, message = str(caught.value).partition(".toml: ")
    assert source.endswith("problem") and message.isprintable() and len(message) < 400
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
def test_other_encodings_are_named(load, encoding):
    with pytest.raises(certify.InputError, match="save the file as UTF-8"):
        load(CLEAN.encode(encoding))


def test_a_name_that_is_used_may_be_a_key_of_another_table(load):
    problem = load(edited("eps", "strict").replace("[claim]", "[definitions]").replace("*pi", "*rate"))
    assert problem.statement.claim == {"kind": "trapping", "strict": True}


def test_utilities_make_a_qos_claim(load):
    text = '[utilities]\nx = "x"\n[targets]\nx = 0.5\n[region]\nx = [0, 1]\n'
    assert load(text).statement.claim == {"kind": "qos"}
    noisy = load(text + "[claim]\nnoise = 0.01")
    assert noisy.statement.claim == {"kind": "qos", "noise": "0.01"}
    assert load(noisy.to_toml()).statement.data == noisy.statement.data


def test_a_game_is_expanded_before_its_bounds_are_derived(load):
    problem = load('[losses]\nx = "x^2 + x·y"\ny = "y^2 \u2212 x·y"\n[region]\nconstraints = ["x^2 + y^2 ≤ 1"]')
    assert problem.statement.data["region"] == {"x": ["-1.1", "1.1"], "y": ["-1.1", "1.1"]}
    assert certify.prove(problem).verdict == "proved"


def test_every_case_survives_saving(tmp_path):
    paths = sorted(ROOT.glob("tests/cases/*/*.toml"))
    assert paths
    for path in paths:
        problem = certify.load(path)
        problem.name += ' "quoted" \\ \n \x7f θ 😀'
        problem.save(tmp_path / "copy.toml")
        copy = certify.load(tmp_path / "copy.toml")
        assert (copy.statement.sha256, copy.name) == (problem.statement.sha256, problem.name)


def test_loading_imports_neither_sympy_nor_numpy():
    code = "import sys, certify; [certify.load(p) for p in sys.argv[1:]]; print({'sympy', 'numpy'} & set(sys.modules))"
    paths = [EXAMPLES / f"{name}.toml" for name in ("dirac_gan", "simplex", "ellipsoid", "family")]
    assert subprocess.check_output([sys.executable, "-c", code, *paths], text=True).strip() == "set()"


def test_the_documented_limits_are_the_real_ones():
    rows = re.findall(
        r"\| ([0-9,]+) \| `([\w.]+)\.(MAX_\w+)` \|", (ROOT / "docs/reference/limits.md").read_text("utf-8")
    )
    assert len(rows) >= 15
    for number, module, name in rows:
        assert getattr(import_module(f"certify.{module}"), name) == int(number.replace(",", "")), name
