"""Writes the problem files about the iterated prisoner's dilemma: python proofs/dilemma.py

Each agent remembers one round. Its variables are its chances to cooperate in the first round, and after the pairs of
actions CC, CD, DC and DD, where the first letter is agent x's.
"""

from pathlib import Path

import numpy as np

import certify

FOLDER = Path(__file__).resolve().parent

transitions = np.zeros((5, 2, 2, 5), int)
for a, b in np.ndindex(2, 2):
    transitions[:, a, b, 1 + 2 * a + b] = 1
stage = np.array([[-1, -3], [0, -2]])
rewards = [np.broadcast_to(stage, (5, 2, 2)), np.broadcast_to(stage.T, (5, 2, 2))]
GAME = certify.Game.markov(transitions, rewards, discount=0.96, start=[1, 0, 0, 0, 0], policy="direct")

# Each agent errs at least 1% of the time. It starts and stays friendly, and defects after the other has defected.
# After defecting alone it may do anything, so the set runs from tit-for-tat to the grim trigger.
COOPERATE, DEFECT, ANY = (0.9895, 0.99), (0.01, 0.0105), (0.01, 0.99)
RECIPROCITY = [COOPERATE, COOPERATE, DEFECT, ANY, DEFECT, COOPERATE, COOPERATE, ANY, DEFECT, DEFECT]

RULES = {
    "dilemma-lola": ("LOLA agents", {"rule": "lola", "foresight": 0.1}),
    "dilemma-naive": ("Naive learners", {"rule": "projected_gradient"}),
}

if __name__ == "__main__":
    for stem, (who, learning) in RULES.items():
        name = f"{who} near tit-for-tat in the iterated prisoner's dilemma"
        problem = GAME.problem(**learning, bounds=ANY, region=RECIPROCITY, rate=0.1, strict=False, name=name)
        header = f"# certify prove proofs/{stem}.toml --timeout 600\n# Written by proofs/dilemma.py.\n"
        (FOLDER / f"{stem}.toml").write_text(header + problem.to_toml(), encoding="utf-8")
