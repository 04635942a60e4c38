"""Raises each alert once, and hands it to the webhook once."""

import json
import urllib.request
from datetime import date, timedelta
from http.client import HTTPException
from typing import Any

from flows.runtime import clock
from flows.runtime.progress import note
from flows.runtime.run import Run
from warehouse.database import Database

TOP_PERCENTILE = 95
WEBHOOK_SECONDS = 10

# The last four weeks, where the weekly flow brought them: a backfill's weeks are history, not news.
NEWS = """
    SELECT week_start FROM counts JOIN runs USING (run_id)
    WHERE command = 'run' AND week_start > (SELECT max(week_start) - 28 FROM counts)
"""


def raise_data_alerts(database: Database, run: Run) -> None:
    high = f"FROM situation WHERE week_start IN ({NEWS}) AND percentile >= {TOP_PERCENTILE} AND NOT is_break"
    for week in database.rows(high):
        message = (
            f"The index for the week of {week['week_start']} is in the top 5% of its past year: "
            f"{week['sa']:.3f} ({week['level']}), rated {week['official_rating'] or 'unknown'} by CNCERT."
        )
        _raise(database, run, "high_index", str(week["week_start"]), week["week_start"], message)
    surprises = f"""
        SELECT target_end_date - 6 AS week_start, * FROM forecast_outcomes
        WHERE model_id = 'default' AND target <> 'sa' AND target_end_date - 6 IN ({NEWS})
        QUALIFY horizon = min(horizon) OVER (PARTITION BY target, target_end_date) AND NOT within_95
        ORDER BY target_end_date, target
    """
    for count in database.rows(surprises):
        week, target = count["week_start"], count["target"]
        is_chained = database.value(
            "SELECT value IS NULL FROM counts WHERE week_start = ? AND indicator = ?", week, target
        )
        message = (
            f"{target}{' (chained from percentages)' * is_chained} was {count['outcome']:,.0f} in the "
            f"week of {week}, outside its 95% band of {count['low_95']:,.0f} to {count['high_95']:,.0f}."
        )
        _raise(database, run, "outside_band", f"{week}:{target}", week, message)


def raise_overdue_alert(database: Database, run: Run, status: dict[str, Any]) -> None:
    week = status["last_week"] + timedelta(weeks=1)
    message = (
        f"CNCERT is overdue: the issue for the week of {week} was expected by {status['next_issue_by']}."
    )
    if database.value("SELECT count(*) FROM checks WHERE severity = 'refused' AND week_start >= ?", week):
        message = f"The week of {week} is overdue: its report was refused. `sitcast doctor` says why."
    if not _raise(database, run, "overdue", str(week), week, message):
        run.findings.append(message)


def raise_failure_alert(database: Database, run: Run) -> None:
    """A spell of failures is one event, named after the last run that went well."""
    last_good = database.value(
        "SELECT arg_max(run_id, rowid) FROM runs "
        "WHERE command = 'run' AND outcome NOT IN ('failed', 'running')"
    )
    _raise(
        database,
        run,
        "failure",
        f"after-{last_good or 'set-up'}",
        None,
        f"The weekly run failed: {run.findings[0]}",
    )


def deliver_alerts(run: Run) -> None:
    """An alert is marked before it is sent, so a kill in between costs one message and never repeats one."""
    if not run.settings.webhook:
        return
    with run.home.store.reading() as database:
        pending = database.rows(
            "SELECT alert_id, kind, week_start, message AS text, simulated FROM alerts, status "
            "WHERE delivery = 'pending' ORDER BY raised_at, alert_id"
        )
    for alert in pending:
        _mark(run, alert, "sending")
        problem = _post(run.settings.webhook.get_secret_value(), alert)
        _mark(run, alert, "pending" if problem else "sent")
        if problem:
            note(f"The webhook did not take an alert ({problem}). The next run tries again.")
            return


def _raise(database: Database, run: Run, kind: str, subject: str, week: date | None, message: str) -> bool:
    """Whether the alert is new."""
    alert_id = f"{kind}:{subject}"
    if database.value("SELECT count(*) FROM alerts WHERE alert_id = ?", alert_id):
        return False
    label = "SIMULATED: " if database.value("SELECT simulated FROM status") else ""
    delivery = "pending" if run.settings.webhook else "no_webhook"
    row = {"alert_id": alert_id, "kind": kind, "week_start": week, "message": label + message}
    database.append_row("alerts", row | {"raised_at": clock.now(), "delivery": delivery, "run_id": run.id})
    run.findings.append(f"Alert: {message}")
    return True


def _mark(run: Run, alert: dict[str, Any], delivery: str) -> None:
    with run.home.store.writing() as database:
        database.execute("UPDATE alerts SET delivery = ? WHERE alert_id = ?", delivery, alert["alert_id"])


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would drop the body, and contact a host that the user did not name."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _post(address: str, alert: dict[str, Any]) -> str | None:
    """What went wrong, in words that cannot hold the address: it is often a secret."""
    try:
        body = json.dumps(alert, default=str, ensure_ascii=False).encode()
        request = urllib.request.Request(address, body, {"Content-Type": "application/json"})
        urllib.request.build_opener(_NoRedirects).open(request, timeout=WEBHOOK_SECONDS).close()
    except (OSError, HTTPException, ValueError) as error:
        return f"HTTP {code}" if (code := getattr(error, "code", None)) else type(error).__name__
    return None
