"""Makes the weights that ship. Nothing here is needed to forecast."""
