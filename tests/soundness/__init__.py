"""Seeded attempts to get a false theorem.

`questions` starts from what a user writes. `neighbours`, `steps`, `partitions` and `fuzz` attack the kernel. Each of
these, and each module of `questions`, runs as `python -m tests.soundness.NAME COUNT SEED`. `mutation` plants faults in
the kernel, to see whether the test suite notices them.
"""
