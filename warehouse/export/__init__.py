"""What leaves the warehouse for an analyst: tables as files, and their own queries."""
