"""From counts to the security-situation index."""
