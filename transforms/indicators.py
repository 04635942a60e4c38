"""CNCERT's indicators: the five of the index, and how the report's other figures bear on them."""

CNCERT_INDEX_NAME = "CNCERT security situation"
CNCERT_WEIGHTS = {
    "infected_hosts": 0.30,
    "defaced_sites": 0.25,
    "backdoored_sites": 0.15,
    "phishing_pages": 0.15,
    "new_vulnerabilities": 0.15,
}

# A total is at least each of these.
SUB_COUNTS = {
    "infected_hosts": ("trojan_hosts", "conficker_hosts"),
    "defaced_sites": ("defaced_gov_sites",),
    "backdoored_sites": ("backdoored_gov_sites",),
    "new_vulnerabilities": ("high_risk_vulnerabilities",),
}

# A total is the sum of these, within rounding.
PARTS = {"infected_hosts": ("trojan_hosts", "conficker_hosts")}
