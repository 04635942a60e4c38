"""From a report's bytes to the figures that it prints. Safe to call from any thread."""

from scrapers import UnreadableReport
from scrapers.cncert.reader.worker import read_report

__all__ = ["UnreadableReport", "read_report"]
