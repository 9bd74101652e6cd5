import json

import pytest

import certify
from certify.cli import main
from certify.questions.export.command import FORMATS
from tests.report.support import case, forged


@pytest.fixture
def saved(tmp_path):
    case("paper/dirac-gan-0.04").save(tmp_path / "refuted.json")
    return str(tmp_path / "refuted.json")


def test_text_goes_to_standard_output_and_a_refutation_exits_0(saved, tmp_path, capsys):
    assert main(["export", saved, "--to", "smtlib"]) == 0
    printed = capsys.readouterr().out
    assert main(["export", saved, "--to", "smtlib", "-o", str(tmp_path / "out"), "--json"]) == 0
    assert (tmp_path / "out").read_text() == printed
    answer = json.loads(capsys.readouterr().out)
    assert (answer["verdict"], answer["certificate_verdict"]) == ("exported", "refuted")


@pytest.mark.parametrize("to", FORMATS)
def test_a_rejected_certificate_writes_nothing(to, tmp_path):
    (tmp_path / "forged.json").write_bytes(forged())
    assert main(["export", str(tmp_path / "forged.json"), "--to", to, "-o", str(tmp_path / "out")]) == 5
    with pytest.raises(certify.InputError, match="rejected"):
        certify.export(forged(), to, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_bad_usage_is_named(saved, tmp_path, capsys):
    for arguments, cause in [
        (["--to", "latex"], "needs a certificate"),
        (["--to", "checker"], "-o check.pyz"),
        ([saved, "--to", "latex", "-o", saved], "overwrite the certificate"),
        ([saved, "--to", "latex", "-o", str(tmp_path / "missing" / "out")], "cannot write"),
        ([saved, "--to", "coq", "-o", str(tmp_path / "out")], "this one is refuted"),
    ]:
        assert main(["export", *arguments]) == 2
        assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["refuted.json"]
    with pytest.raises(certify.InputError, match="did you mean 'latex'"):
        certify.export(saved, "latx")
