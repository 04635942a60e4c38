"""`doctor`: the home, then the way from each source to its figures. It changes no count."""

from collections.abc import Callable, Iterator
from pathlib import Path

from flows import FlowError
from flows.alerts.channels import channels_of
from flows.events import Event
from flows.events.sources import BundleSaved, Checked, SourceFailed
from flows.runtime import clock
from flows.runtime.failures import EXPLAINED, cause_of
from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.settings import load_settings
from flows.stages.config import checked_config, sources_to_visit
from flows.stages.deliveries import follow_source
from flows.stages.fetch import Scope, fetch_sources
from flows.stages.ledger import Ledger
from scrapers.archive import Archive
from scrapers.cncert.doctor import Stage, examine, save_bundle
from transforms.config.file import Config
from transforms.config.sources import CncertSource, ReadingsSource, Source, TableSource
from transforms.tables.corrections import read_corrections
from warehouse.queries.home import status_of


def diagnose(home: Home, site: str | None, bundle: Path | None) -> Iterator[Event]:
    """A `Checked` for each step, as soon as it is known."""
    run = Run(home, "doctor", load_settings(), "doctor", clock.now())
    checked = {}
    for name, check in HOME_CHECKS.items():
        checked[name] = _tried(name, check, home)
        yield checked[name]
    if any(checked[name].is_failure for name in ("warehouse", "settings")):
        yield Checked("sources", "skipped", "An earlier check failed")
        return
    config, stages = checked_config(home), list[Stage]()
    for source in sources_to_visit(home, config, site):
        if isinstance(source, CncertSource):
            stages = examine(source.url or run.settings.site)
            yield from (Checked(stage.name, stage.outcome, stage.message) for stage in stages)
        else:
            yield _tried(source.name, _source, run, config, source)
    if bundle or (stages and not checked["home"].is_failure):
        yield BundleSaved(save_bundle(stages, bundle or home.folder / "doctor.zip"))


def _tried(name: str, check: Callable[..., str], *subject: object) -> Checked:
    try:
        return Checked(name, "ok", check(*subject))
    except (*EXPLAINED, OSError) as error:
        return Checked(name, "failed", "\n".join([cause_of(error), *getattr(error, "__notes__", ())]).strip())


def _folder(home: Home) -> str:
    home.create()
    return f"{home.folder} is writable, with {home.free_mb:,} MB free"


def _warehouse(home: Home) -> str:
    if not home.store.newest:
        return "None yet"
    with home.store.reading() as database:
        return "{weeks} weeks, state {state}".format_map(status_of(database))


def _archive(home: Home) -> str:
    archive = Archive(home.archive)
    addresses = {entry.sha256: entry.address for entry in archive.entries()}
    if lost := [address for sha256, address in addresses.items() if not archive.holds(sha256)]:
        raise FlowError(
            f"{len(lost)} files are missing or damaged, such as {lost[0]}. "
            "A backfill gets those that their sources still have."
        )
    return f"{len(addresses)} files, each matching its checksum"


def _corrections(home: Home) -> str:
    return f"{len(read_corrections(home.corrections))} lines" if home.corrections.exists() else "None"


def _settings(home: Home) -> str:
    config = checked_config(home)
    if not config.exists:
        return "No sitcast.toml; `sitcast init` writes one"
    return f"Sources: {', '.join(config.sources) or 'none'}. Indices: {', '.join(config.indices) or 'none'}"


def _channels(_: Home) -> str:
    names = [channel.name for channel in channels_of(load_settings())]
    return f"{', '.join(names)}; --send-test tries them" if names else "Stored only, as no channel is set"


def _source(run: Run, config: Config, source: Source) -> str:
    """Fetches into the archive, so that a feed's rate limit holds, and judges on a copy of the warehouse."""
    if isinstance(source, ReadingsSource):
        if not (files := source.files(run.home.folder)):
            raise FlowError("No file matches its `readings`.")
        return f"{len(files)} files, the newest {files[-1].name}"
    assert isinstance(source, TableSource)
    with run.home.locked():
        arrivals = fetch_sources(run, [source], Scope(most_requests=1))[source.name]
    with run.home.store.trying() as database:
        ledger = Ledger(run.home, database, config)
        run.record(*follow_source(ledger, source, arrivals, run.id))
        in_force = ledger.in_force(source)
    for failure in run.events_of(SourceFailed):
        if failure.source_name == source.name:
            raise FlowError(f"{failure.cause} {failure.detail}")
    if not in_force:
        return "Every delivery has been taken back"
    last = in_force[-1]
    return f"{last.address}: {last.row_count:,} rows, from {last.first_day} to {last.last_day}"


HOME_CHECKS: dict[str, Callable[[Home], str]] = {
    "home": _folder,
    "warehouse": _warehouse,
    "archive": _archive,
    "corrections": _corrections,
    "settings": _settings,
    "alerts": _channels,
}
