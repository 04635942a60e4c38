"""The `sitcast` command: its arguments, and which flow and view each command calls."""
