"""Wires the other packages together: Prefect flows, settings and the command line."""
