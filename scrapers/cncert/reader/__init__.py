"""From a report's bytes to the figures that it prints. Safe to call from any thread."""

from scrapers.cncert.reader.pool import read_report, read_reports

__all__ = ["read_report", "read_reports"]
