"""A home's `sitcast.toml`: its sources, the settings of its series, and its indices."""
