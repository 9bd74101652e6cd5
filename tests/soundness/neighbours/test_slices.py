"""One member of each family, and evidence that the offers would notice an obligation that the kernel forgot."""

import random
import re
from fractions import Fraction

import pytest

from .. import writing
from ..campaign import Wrong
from . import offers
from .mix import FAMILIES

# A member that is quick to decide, and the labels of obligations without which a false neighbour is accepted.
MEMBERS = {
    "affine steps": ("s=0 d=0.1 p=0.5 q=0.1 a=0.5 b=0.1 e=0.05 steps=None until_exit=None", "step . start"),
    "chaotic steps": ("s=0 d=0 p=0.87 q=0.1 a=2 b=0.8 steps=None until_exit=None", None),
    "steps with a constant": ("s=0 d=0 p=0.5 q=0.1 a=1 b=0.05 e=0.1 steps=4 until_exit=None", None),
    "cover": ("s=0 d=0 p=-0.43 q=0.1 a=1.2 b=0.7 steps=None until_exit=None", "step 1 start"),
    "creeping to a set": ("s=0 b=0.0009 p=1 steps=1000", None),
    "creeping out": ("s=0 b=0.001 steps=900", None),
    "affine flow": ("s=0 d=0.1 p=0.5 q=0.1 a=1 b=0.1 e=0.1 until_exit=None", "step . (inward|above)"),
    "rotation": ("a=0 r=1 p=2 rate=0.5", None),
    "domain": ("s=0.4 b=0 m=-1.2 rate=None", None),
    "undefined run": ("s=0.8 b=-0.2 m=0 rate=0.5", None),
    "touched wall": ("b=0 c=0.5 m=2", "step 1 stays dynamics"),
    "goal on a line": ("a=1 b=0 e=0 rate=0.5 s=0.6 d=0.1 p=0.15 q=0.15", "falls|stays"),
    "goal of a pair": ("c=0.5 p=0.5 rate=None", None),
    "shrinking box": ("c=0.5 p=0.5 rate=0.5", "keeps up"),
    "goal on a ring": ("r=1 m=1 s=0 p=0.4 q=2", None),
    "logistic map": ("a=3.2 s=0.3", "face"),
    "pitchfork": ("m=-0.2 s=0", "row"),
    "disturbed rest": ("b=0 c=0 e=0.3", "residual"),
    "spiral": ("m=0 c=0.5", "falls"),
    "normal risk": ("b=0 s=0.2 m=0 x0=0 p=1 steps=1 until_exit=None", "decrease"),
    "subgaussian risk": ("b=0 s=0.2 m=0 x0=0 p=0.8 steps=1 until_exit=True", None),
    "uniform risk": ("b=0 s=0.3 m=0 x0=0 p=0.8 steps=5 until_exit=None", None),
    "exponential risk": ("b=0 s=0.1 m=0 x0=0 p=1 steps=1 until_exit=True", None),
    "bernoulli risk": ("b=0 s=0.3 m=0.25 x0=0 p=1 steps=1 until_exit=None", None),
    "categorical risk": ("b=0.4 s=0.2 m=0.25 x0=0 p=1 steps=1 until_exit=None", None),
    "normal probability": ("b=0 s=0.3 m=0 x0=0 p=0.9 steps=1 until_exit=True r=0.0625", "risk"),
    "uniform probability": ("b=0 s=0.3 m=0 x0=0 p=0.8 steps=5 until_exit=None r=0.25", None),
    "schedule": ("b=0 s=1 x0=0 h=0.6 g=1 steps=3", None),
    "holds": ("a=0.3 b=0.4 c=0.75 m=1.25 r=1", "defined"),
    "holds strictly": ("a=0.6 b=0.8 c=1.25 m=2.25 r=1", "holds 1"),
    "trapping and holds": ("a=1 b=0 c=1.25 strict=True rate=0.5", "step x"),
    "bound": ("a=1 b=1 c=0.6 m=1", "defined"),
    "rate on a line": ("a=0 b=0 strict=False", "rest"),
    "rate on a disc": ("a=0 c=1 strict=False", None),
    "sweep of a parameter": ("a=1 c=1.5 rate=0.25 strict=True", None),
    "sweep of a boundary": ("b=0 strict=True", "inward"),
    "equilibria": ("a=1 c=1 p=0.25 s=-1 rate=0.2", "row"),
    "game": ("n=0.1 g=0.3 e=0.05 p=1 q=1", "rise"),
    "alarm": ("n=0.1 g=0.05 e=0 p=0.5 q=0.5 h=0.25 s=0.1 m=1", None),
}
WORDS = {"None": None, "True": True, "False": False}


def offered(name):
    texts = dict(pair.split("=") for pair in MEMBERS[name][0].split())
    settings = {knob: WORDS[text] if text in WORDS else Fraction(text) for knob, text in texts.items()}
    if settings.get("steps"):
        settings["steps"] = int(settings["steps"])
    return list(offers.offer(name, FAMILIES[name], random.Random(0), settings))


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine the usual time limit would leave too little decided."""
    monkeypatch.setattr(writing, "TIMEOUT", 20)
    monkeypatch.setattr(offers, "LONGEST_FOR_MPMATH", 1000)


@pytest.mark.parametrize("name", FAMILIES)
def test_no_false_neighbour_is_accepted(name, monkeypatch):
    monkeypatch.setattr(offers, "NEIGHBOURS", 2)
    monkeypatch.setattr(offers, "MUTANTS", 1)
    assert "a false neighbour, mended: rejected" in offered(name)


@pytest.mark.parametrize("name", [name for name, (_, forgotten) in MEMBERS.items() if forgotten])
def test_a_forgotten_obligation_is_caught(name, monkeypatch):
    def forgetful(checker, goal, steps, label, replay=offers.replay_a_new_proof):
        if not re.match(MEMBERS[name][1], label):
            replay(checker, goal, steps, label)

    monkeypatch.setattr(offers, "replay_a_new_proof", forgetful)
    monkeypatch.setattr(offers, "NEIGHBOURS", None)
    monkeypatch.setattr(offers, "MUTANTS", 0)
    with pytest.raises(Wrong, match="mended"):
        offered(name)
