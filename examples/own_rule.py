"""A learning rule of your own: squashed gradients with weight decay keep a bilinear game bounded."""

import certify


def squashed(play, decay):
    return {x: f"tanh({g}) - {decay}*{x}" for x, g in play.gradient().items()}


game = certify.Game(losses={"x": "3*x*y", "y": "-3*x*y"})
result = certify.prove(game.problem(squashed, decay=0.5, region={"x": (-2.5, 2.5), "y": (-2.5, 2.5)}, rate=0.2))
print(result)
assert result.verdict == "proved"
