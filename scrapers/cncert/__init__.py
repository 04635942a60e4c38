"""CNCERT's site and its weekly reports."""
