"""Re-verify certificates offline."""
