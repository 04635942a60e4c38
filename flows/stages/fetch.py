"""Each kind of source, from where it is to the archive. A new kind registers with `fetch`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import singledispatch
from typing import TYPE_CHECKING

from flows import FlowError
from flows.events.sources import HistoryToCome, SourceFailed
from flows.runtime import clock
from flows.runtime.failures import cause_of
from flows.runtime.progress import progress_bar
from flows.runtime.run import Run
from flows.runtime.tasks import stage
from flows.stages.origin import check_origin
from scrapers import ScrapeError
from scrapers.archive import Archive
from scrapers.feeds.delivery import Delivery as Arrival
from scrapers.feeds.files import keep_file
from transforms import InputError
from transforms.config.sources import (
    CncertSource,
    NvdSource,
    PathSource,
    ReadingsSource,
    Source,
    TableSource,
    UrlSource,
)
from transforms.vocabulary import FIRST_YEAR

if TYPE_CHECKING:
    from scrapers.feeds.address import Feed

NVD_HISTORY = timedelta(weeks=156)  # what weekly runs work back to
NVD_REQUESTS_A_RUN = 30  # three minutes without a key, and enough weeks for a first forecast


@dataclass(frozen=True)
class Scope:
    """How much to ask of sources that are asked piece by piece."""

    years: tuple[int, int] | None = None  # a backfill's; None for what is missing lately
    most_requests: int | None = NVD_REQUESTS_A_RUN


@stage
def fetch_sources(run: Run, sources: Sequence[Source], scope: Scope) -> dict[str, list[Arrival]]:
    """The tables that each source holds now. A source fails alone, and what came before that counts."""
    arrivals: dict[str, list[Arrival]] = {source.name: [] for source in sources}
    for source in sources:
        try:
            if isinstance(source, TableSource) and run.home.store.newest:
                with run.home.store.reading() as database:
                    check_origin(database, "imported")
            for arrival in fetch(source, run, scope):
                arrivals[source.name].append(arrival)
        except (FlowError, ScrapeError, OSError) as error:
            run.record(SourceFailed(source.name, cause_of(error)))
        except InputError as error:
            run.record(SourceFailed(source.name, "A file of it cannot be used.", cause_of(error)))
    return arrivals


@singledispatch
def fetch(source: Source, run: Run, scope: Scope) -> Iterable[Arrival]:
    raise NotImplementedError(source.kind)


@fetch.register
def _(source: CncertSource, run: Run, scope: Scope) -> Iterable[Arrival]:
    from flows.stages.collect import download

    first, last = scope.years or (FIRST_YEAR, date.max.year)
    download(run, source.url or run.settings.site, first, last, thorough=bool(scope.years))
    return ()


@fetch.register
def _(source: UrlSource, run: Run, scope: Scope) -> Iterable[Arrival]:
    from scrapers.feeds.download import download

    return [download(feed_of(source), Archive(run.home.archive), clock.now())]


@fetch.register
def _(source: NvdSource, run: Run, scope: Scope) -> Iterable[Arrival]:
    from scrapers.feeds.nvd import weekly_counts

    now = clock.now()
    since = date(scope.years[0], 1, 1) if scope.years else now.date() - NVD_HISTORY
    with progress_bar(f"Asking {source.name}, week by week") as advance:
        got = weekly_counts(
            feed_of(source), Archive(run.home.archive), now, since, scope.most_requests, advance
        )
    if got.delivery:
        yield got.delivery
    if got.error:
        raise got.error
    if got.weeks_left:
        run.record(HistoryToCome(source.name, got.weeks_left))


@fetch.register
def _(source: PathSource, run: Run, scope: Scope) -> Iterable[Arrival]:
    archive, folder = Archive(run.home.archive), run.home.folder
    if not (files := source.files(folder)):
        raise FlowError("No file matches its `path`. One that is not absolute starts from the home.")
    for file in files:
        try:
            kept = keep_file(source.name, file, archive, clock.now())
        except ScrapeError as error:
            run.record(SourceFailed(source.name, cause_of(error)))
        else:
            yield replace(kept, address=source.address_of(file, folder))


@fetch.register
def _(source: ReadingsSource, run: Run, scope: Scope) -> Iterable[Arrival]:
    from flows.stages.assess.source import assess_source

    assess_source(run, source)
    return ()


def feed_of(source: UrlSource | NvdSource) -> "Feed":
    from scrapers.feeds.address import Feed

    interval = timedelta(minutes=source.minutes_between_fetches)
    return Feed(source.name, source.url, source.headers, interval, source.is_public)
