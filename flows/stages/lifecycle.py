"""A run in a home: it holds the lock, is recorded whatever happens, and ends by publishing."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.metadata import version
from uuid import uuid4

from flows.events import Event
from flows.events.alerts import Offered
from flows.events.lifecycle import AnalystChangesKept, Stopped, WarehouseRecovered
from flows.runtime import clock, prefect_log
from flows.runtime.failures import cause_of
from flows.runtime.home import Home
from flows.runtime.progress import note
from flows.runtime.run import PartlyFailed, Run
from flows.runtime.settings import load_settings
from flows.runtime.tasks import in_prefect
from flows.stages.alert import deliver_alerts, raise_failure_alert
from flows.stages.report import write_home_report
from flows.views import describe
from scrapers import PARSER_VERSION
from warehouse import SIMULATED_NOTICE, WarehouseError
from warehouse.publish import publish
from warehouse.queries.home import is_simulated
from warehouse.queries.runs import begin_run, end_run

LIBRARIES = ("sitcast", "prefect", "duckdb", "great-expectations", "pypdfium2", "torch")


@contextmanager
def recorded_run(home: Home, command: str) -> Iterator[Run]:
    """Each `home.store.writing()` block that ended before a failure is kept."""
    settings = load_settings()
    with home.locked():
        run = Run(home, command, settings, prefect_log.flow_run_id() or str(uuid4()), clock.now(), _log)
        _begin(run)
        try:
            yield run
        except BaseException as error:
            run.record(Stopped(cause_of(error)))
            # On a full disk even this fails, and the first cause is the one to tell.
            with suppress(OSError, WarehouseError):
                _finish(run)
            error.add_note(f"All that was stored is kept. Run `sitcast {command}` again once that is mended.")
            raise
        _finish(run)
    if run.failures:
        raise PartlyFailed("\n".join(map(describe, run.failures)), run)


def _log(event: Event) -> None:
    if in_prefect() and (words := describe(event)):
        prefect_log.log(words, is_failure=event.is_failure)


def _begin(run: Run) -> None:
    versions = {name: version(name) for name in LIBRARIES} | {"reader": PARSER_VERSION}
    with run.home.store.writing() as database:
        begin_run(database, run.id, run.command, run.started_at, versions)
    if damaged := run.home.store.damaged_copy:
        run.record(WarehouseRecovered(damaged))


def _finish(run: Run) -> None:
    run.outcome = "failed" if run.failures else run.outcome
    lines = [words for event in run.failures or run.events if (words := describe(event))]
    with run.home.store.writing() as database:
        if run.command == "run":
            raise_failure_alert(database, run)
        end_run(database, clock.now(), run.outcome, "\n".join(lines))
        notice = [SIMULATED_NOTICE] * is_simulated(database)
    deliver_alerts(run)
    for offered in run.events_of(Offered):
        if offered.refusal:
            note(describe(offered))
    with ThreadPoolExecutor(1) as beside:  # copying a large warehouse leaves the interpreter free
        publishing = beside.submit(publish, run.home.store)
        write_home_report(run.home, run.home.report, run.settings.lang)
        run.record(*map(AnalystChangesKept, publishing.result()))
    prefect_log.leave_summary(run.command, run.outcome, "\n".join(notice + lines).splitlines())
