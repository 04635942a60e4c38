"""One version of a source's table, as the archive holds it."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Delivery:
    sha256: str
    address: str  # safe to store and to show
    file_name: str  # for its suffix; empty if the address shows none
    fetched_at: datetime  # when these bytes came
    checked_at: datetime  # when the source last confirmed them
