"""Test a box by the algorithm of the paper, which samples and does not prove."""
