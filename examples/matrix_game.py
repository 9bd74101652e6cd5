"""In rock-paper-scissors, replicator dynamics with mutation keeps every action's probability above 2%."""

import numpy as np

import certify

game = certify.Game.from_arrays(np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]))
region = certify.Simplex("x1, x2, x3", floor=0.02) * certify.Simplex("y1, y2, y3", floor=0.02)

result = certify.prove(game.problem("replicator", mutation=0.2, region=region, rate=0.1))
print(result)
assert result.verdict == "proved"

# Without mutation the same region does not trap.
assert certify.prove(game.problem("replicator", region=region, rate=0.1)).verdict == "refuted"
