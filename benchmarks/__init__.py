"""Benchmarks that set sitcast beside its peers in one run."""
