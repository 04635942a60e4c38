"""A home's settings, checked before anything is changed, and the sources that a run turns to."""

from collections.abc import Collection

from flows import FlowError
from flows.runtime.home import Home
from flows.stages.ledger import Ledger
from transforms.config.file import Config, advice, preset, read_config
from transforms.config.names import check_names
from transforms.config.sources import CNCERT, Source
from transforms.vocabulary import CNCERT_WEIGHTS
from warehouse.queries.catalogue import series_sources
from warehouse.queries.counts import names_ever_counted
from warehouse.queries.sources import holds_only_own_files


def checked_config(home: Home) -> Config:
    config = read_config(home.settings_file)
    if not home.store.newest:
        check_names(config, (), config.tables, expecting_more=True)
    elif config.series or config.indices:
        with home.store.reading() as database:
            unread = Ledger(home, database, config).unread
            check_names(config, names_ever_counted(database), unread, expecting_more=True)
    return config


def sources_to_visit(
    home: Home, config: Config, site: str | None, names: Collection[str] = (), *, wants_history: bool = False
) -> list[Source]:
    """Those that the file names, or else CNCERT's site. A home of imports turns to that only when asked."""
    if config.exists:
        sources = dict(config.sources)
        if site and CNCERT not in sources:
            raise FlowError(f"--site is for CNCERT's site, which {home.settings_file} does not name.")
    else:
        sources = {CNCERT: preset(CNCERT)} if wants_history or _follows_cncert(home, bool(site)) else {}
    if site and CNCERT in sources:
        sources[CNCERT] = sources[CNCERT].model_copy(update={"url": site})
    for name in set(names) - sources.keys():
        raise FlowError(f"--source {name}: this home has no such source. {advice(name, sources)}".strip())
    return [source for name, source in sources.items() if name in names or not names]


def _follows_cncert(home: Home, is_asked: bool) -> bool:
    if not home.store.newest:
        return True
    with home.store.reading() as database:
        has_its_series = not CNCERT_WEIGHTS.keys().isdisjoint(series_sources(database))
        return not holds_only_own_files(database) or (is_asked and has_its_series)
