"""The stages that the flows share."""
