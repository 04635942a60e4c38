"""A run in a home: it holds the lock, is recorded whatever happens, and ends by publishing."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from uuid import uuid4

from flows.runtime import clock, prefect_log
from flows.runtime.failures import cause_of
from flows.runtime.home import Home
from flows.runtime.progress import note
from flows.runtime.run import Run
from flows.runtime.settings import load_settings
from flows.stages.alert import deliver_alerts, raise_failure_alert
from flows.stages.report import write_home_report
from flows.views import describe
from scrapers import PARSER_VERSION
from warehouse import SIMULATED_NOTICE, WarehouseError
from warehouse.publish import publish

LIBRARIES = ("sitcast", "prefect", "duckdb", "great-expectations", "pypdfium2", "torch")
KILLED = "The run was killed before it finished."


@contextmanager
def recorded_run(home: Home, command: str) -> Iterator[Run]:
    """Each `home.store.writing()` block that ended before a failure is kept."""
    settings = load_settings()
    with home.locked():
        run = Run(home, command, settings, prefect_log.flow_run_id() or str(uuid4()), clock.now())
        _begin(run)
        try:
            yield run
        except BaseException as error:
            run.outcome, run.findings = "failed", [cause_of(error)]
            # On a full disk even this fails, and the first cause is the one to tell.
            with suppress(OSError, WarehouseError):
                _finish(run)
            error.add_note(f"All that was stored is kept. Run `sitcast {command}` again once that is mended.")
            raise
        _finish(run)


def _begin(run: Run) -> None:
    versions = {name: version(name) for name in LIBRARIES} | {"reader": PARSER_VERSION}
    with run.home.store.writing() as database:
        database.execute("UPDATE runs SET outcome = 'failed', message = ? WHERE outcome = 'running'", KILLED)
        row = {"run_id": run.id, "command": run.command, "started_at": run.started_at, "outcome": "running"}
        database.append_row("runs", row | {"versions": json.dumps(versions)})


def _finish(run: Run) -> None:
    summary = "\n".join(map(describe, run.findings))
    with run.home.store.writing() as database:
        if run.outcome == "failed" and run.command == "run":
            raise_failure_alert(database, run)
        database.execute(
            "UPDATE runs SET finished_at = ?, outcome = ?, message = ? WHERE outcome = 'running'",
            clock.now(),
            run.outcome,
            summary,
        )
        is_simulated = database.value("SELECT simulated FROM status")
    deliver_alerts(run)
    for kept in publish(run.home.store):
        note(f"Someone had changed an earlier sitcast.duckdb. Their copy is kept in {kept}.")
    write_home_report(run.home, run.home.report)
    lines = [*([SIMULATED_NOTICE] if is_simulated else []), *summary.splitlines()]
    prefect_log.leave_summary(run.command, run.outcome, lines)
