"""The untrusted search. It proposes proofs and witnesses; only the kernel turns them into verdicts."""
