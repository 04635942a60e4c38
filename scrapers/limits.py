"""How large a table, and how large and slow a report, may be. Real reports are under 5 MB and 20 pages."""

from scrapers import UnreadableReport

MAX_TABLE_BYTES = 4 << 30
MAX_REPORT_BYTES = 50 << 20
MAX_PAGE_BYTES = 5 << 20  # an HTML or text file
MAX_PAGES = 200
MAX_CHARACTERS = 500_000
MAX_SECONDS = 30.0
MAX_MEMORY_BYTES = 2 << 30


def too_large(limit: str) -> UnreadableReport:
    return UnreadableReport("too_large", f"The file has over {limit}, far more than any weekly report")
