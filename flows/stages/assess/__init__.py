"""The steps of `sitcast assess`, as plain functions."""
