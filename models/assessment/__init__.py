"""The models that judge one's own network."""
