"""The assessment of one's own network: its files, its derived readings, and scores into a level."""
