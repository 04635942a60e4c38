"""Writes a home's HTML report, with links to the copies of local files that the home keeps."""

import os
from pathlib import Path

from flows.runtime import clock
from flows.runtime.home import Home
from scrapers.archive import Archive
from warehouse.report.page import write_report


def write_home_report(home: Home, target: Path) -> None:
    archive = Archive(home.archive)

    # Relative, so that a forwarded page does not tell where the home is.
    def kept_copy(address: str, sha256: str) -> str:
        is_report = address.startswith("file:")
        path = archive.path_of(sha256) if is_report else home.table_file(sha256, address)
        return os.path.relpath(path, target.absolute().parent)

    with home.store.reading() as database:
        write_report(database, target, clock.china_today(), kept_copy)
