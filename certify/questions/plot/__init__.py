"""Draw a problem or a certificate."""
