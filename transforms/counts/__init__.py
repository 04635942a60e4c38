"""From what the sources claim to one judged count for each week and series."""
