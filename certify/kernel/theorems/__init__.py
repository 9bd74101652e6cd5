"""What a certificate establishes, as typed data, and its one printer."""
