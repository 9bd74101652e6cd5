import sys
from fractions import Fraction

import pytest

import certify

RULE = '[learning]\nrule = "logit"\ntemperature = 0.5\n[claim]\nrate = 0.1\n'
ARRAYS = [[3, "1/3"], [5, 0.1]], [[3, 5], [0, 1]]


def load(folder, game):
    (folder / "game.toml").write_text(f"[game]\n{game}\n{RULE}")
    return certify.load(folder / "game.toml")


def expected_hash(arrays=ARRAYS):
    return certify.Game.from_arrays(*arrays).problem("logit", temperature=0.5, rate=0.1).statement.sha256


def test_arrays_in_a_file(tmp_path):
    assert load(tmp_path, f"payoffs = {list(ARRAYS)}").statement.sha256 == expected_hash()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_gambit_file_beside_the_problem(tmp_path, encoding):
    pytest.importorskip("pygambit")
    (tmp_path / "a.nfg").write_text('NFG 1 R "a" { "row" "column" } { 2 2 }\n3 3 5 0 1/3 5 0.1 1\r\n', encoding)
    exact = [[3, Fraction(1, 3)], [5, Fraction(1, 10)]], ARRAYS[1]
    assert load(tmp_path, 'file = "a.nfg"').statement.sha256 == expected_hash(exact)
    with pytest.raises(certify.InputError, match="not a Gambit"):
        load(tmp_path, 'file = "game.toml"')


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("", "either payoffs"),
        ("payoffs = 3", "expected a list"),
        ("payoffs = [[1, 2], [3, 4]]", "one array for each player"),
        ("payoffs = [[[1, 2], [3]]]", "different lengths"),
        ('payoffs = [[[1, 2], [3, 4]]]\n[payoffs]\nx = "x"', "not both"),
        ('file = "missing.nfg"', "missing.nfg"),
        ('file = "game.toml"', r"certify-dynamics\[gambit\]"),
    ],
)
def test_bad_tables(tmp_path, monkeypatch, game, message):
    monkeypatch.setitem(sys.modules, "pygambit", None)
    with pytest.raises(certify.InputError, match=message):
        load(tmp_path, game)


@pytest.mark.parametrize(
    "strategies", ["30000 30000", "2 " * 14, "9" * 5000, ("{" + '"a }" ' * 400 + "}") * 2], ids=range(4)
)
def test_a_gambit_file_is_measured_by_its_header(tmp_path, strategies):
    (tmp_path / "a.nfg").write_text(f'NFG 1 R "a {{" {{ "row" "column" }} {{ {strategies} }}\n1 2 3 4\n')
    with pytest.raises(certify.InputError, match="limit of 200,000 entries"):
        load(tmp_path, 'file = "a.nfg"')
