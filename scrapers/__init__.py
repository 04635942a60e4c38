"""From feeds and CNCERT's site to archived bytes, and from a report to the facts that it prints."""

import hashlib
from pathlib import Path


class ScrapeError(Exception):
    """The site or a report could not be read. The message names the cause and is shown as it is."""


class CodedError(ScrapeError):
    """An error with a short reason code, to store and to count by."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)  # both, so that it survives pickling
        self.code = code

    def __str__(self) -> str:
        return self.args[1]


class UnreadableReport(CodedError):
    """These bytes are no weekly report that can be read. docs/reports.md lists the codes."""


def _digest_of_reader() -> str:
    patterns = ("documents/*.py", "cncert/facts.py", "cncert/reader/*.py")
    sources = [source for pattern in patterns for source in sorted(Path(__file__).parent.glob(pattern))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]


# Follows the reader's source, so that a new label cannot be shipped without the archive being read again.
PARSER_VERSION = _digest_of_reader()
