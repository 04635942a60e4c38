"""What `trace` found."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warehouse.queries.deliveries import StoredDelivery

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Trace:
    count: dict[str, Any]
    earlier: list[dict[str, Any]]
    files: list[tuple[StoredDelivery, pd.DataFrame]]  # each with the rows counted from it
    is_simulated: bool
    imported_copy: Path | None
