"""How a report's other figures bear on the index's indicators."""

# A total is at least each of these.
SUB_COUNTS = {
    "infected_hosts": ("trojan_hosts", "conficker_hosts"),
    "defaced_sites": ("defaced_gov_sites",),
    "backdoored_sites": ("backdoored_gov_sites",),
    "new_vulnerabilities": ("high_risk_vulnerabilities",),
}

# A total is the sum of these, within rounding.
PARTS = {"infected_hosts": ("trojan_hosts", "conficker_hosts")}
