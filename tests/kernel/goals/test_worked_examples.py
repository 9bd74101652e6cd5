"""The examples in the specification are right, and each needs the rule that it shows."""

import json
import re

import pytest

from certify.kernel.claims.witness import falsify
from certify.kernel.goals.checker import Checker
from tests.kernel.support import goal, rejection
from tests.paths import ROOT

PAGES = sorted(ROOT.glob("docs/specification/*.md"))
BLOCKS = [block for page in PAGES for block in re.findall(r"```goal\n(.*?)```", page.read_text("utf-8"), re.S)]
EXAMPLES = [dict(re.findall(r"(\w+): +(.*)", block)) for block in BLOCKS]


def goal_of(example):
    sides = {name: ends for name, *ends in re.findall(r"(\w) in \[(.*?), (.*?)\]", example["box"])}
    given = example["given"].split("; ") if "given" in example else []
    return goal(example["goal"], given, **sides)


def test_there_are_examples():
    assert len(EXAMPLES) > 20


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["goal"])
def test_a_worked_example(example):
    if "witness" in example:
        witness = json.loads(example["witness"])
        witness["point"] = dict.fromkeys("xyz", "0") | witness["point"]
        assert falsify(Checker(), goal_of(example), witness)
    else:
        assert rejection(goal_of(example), json.loads(example["proof"])) == ""
        assert rejection(goal_of(example), [["enclose"]])
