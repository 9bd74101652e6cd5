"""Test a box for a system that is only available as a function. The answer is evidence, not a proof."""

import numpy as np

import certify


def simulator(prices):
    """Two sellers move their prices towards a target that rises with their own share of the customers."""
    shares = np.exp(-prices) / np.exp(-prices).sum()
    return 2 + shares - prices


# The shares' Jacobian has norm at most 1/2, and that of -prices has norm 1.
result = certify.algorithm1(simulator, box=[(1.5, 3.5), (1.5, 3.5)], lipschitz=1.5)
print(result)
assert result.outcome == "passed"
