"""A home's page, with links to the copies that the home keeps, and its brief."""

import os
from pathlib import Path

from flows.runtime import clock
from flows.runtime.home import Home
from scrapers.archive import Archive
from warehouse.language import Words
from warehouse.report.page import brief, write_page


def write_home_report(home: Home, target: Path, lang: str = "en") -> None:
    archive = Archive(home.archive)

    # Relative, so that a forwarded page does not tell where the home is.
    def link(path: Path) -> str:
        return Path(os.path.relpath(path, target.absolute().parent)).as_posix()

    with home.store.reading() as database:
        write_page(
            database,
            target,
            Words(lang),
            clock.china_today(),
            report_copy=lambda sha256: link(archive.viewable(sha256)),
            import_copy=lambda sha256, address: link(home.table_file(sha256, address)),
        )


def home_brief(home: Home, lang: str) -> str:
    with home.store.reading() as database:
        return brief(database, Words(lang), clock.china_today())
