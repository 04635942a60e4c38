"""Raises each alert once, and offers it to every channel until that has taken it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import groupby
from typing import Any

from flows import FlowError
from flows.alerts import wording
from flows.alerts.channels import Channel, NotTaken, channels_of
from flows.alerts.message import Message, marked_simulated
from flows.events.alerts import AlertRaised, Offered
from flows.events.lifecycle import Stopped
from flows.runtime import clock
from flows.runtime.home import Home
from flows.runtime.run import Run
from flows.runtime.settings import Settings, load_settings
from flows.runtime.tasks import stage
from warehouse.database import Database
from warehouse.language import Words
from warehouse.queries import alerts as stored
from warehouse.queries.home import is_simulated

WHOLE_RUN = "the run"  # no source can have this name


@dataclass(frozen=True)
class Alert:
    kind: str
    subject: str  # with the kind, its id
    message: str
    week: date | None = None
    simulated: bool = False  # even in a real home
    outcomes: Mapping[str, float] = field(default_factory=dict)  # of the targets that it is about
    lasting: str | None = None

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.subject}"


def raise_alert(database: Database, run: Run, alert: Alert) -> None:
    """The one way to raise an alert. One that was raised before is left as it is."""
    if stored.is_raised(database, alert.id):
        return
    message = alert.message
    if alert.simulated or is_simulated(database):
        message = marked_simulated(message, Words(run.settings.lang))
    row = {"alert_id": alert.id, "kind": alert.kind, "week_start": alert.week, "message": message}
    delivery = "pending" if channels_of(run.settings) else "no_webhook"
    state = {"raised_at": clock.now(), "delivery": delivery, "lasting": alert.lasting, "run_id": run.id}
    stored.add_alert(database, row | state, alert.outcomes)
    run.record(AlertRaised(alert.kind, message))


@stage
def raise_alerts(run: Run) -> None:
    """Unusual weeks and silent sources. The warehouse is written only if there is something to write."""
    words = Words(run.settings.lang)
    with run.home.store.reading() as database:
        silences, ended = _silences(database, run, words)
        has_changed = silences or ended or stored.false_alarms_set(database) != run.settings.false_alarms
        if not (has_changed or stored.outdated_alerts(database) or stored.unannounced_surprises(database)):
            return
    with run.home.store.writing() as database:
        stored.set_false_alarms(database, run.settings.false_alarms)
        stored.withdraw(database, stored.outdated_alerts(database))
        stored.end_spells(database, "overdue", ended)
        for alert in [*_unusual_weeks(database, run, words), *silences]:
            raise_alert(database, run, alert)


def raise_failure_alert(database: Database, run: Run) -> None:
    """At the end of every weekly run: a spell of failures is one event, for each source and for the run."""
    words = Words(run.settings.lang)
    failing = {
        source["source_name"]: wording.failed_source_text(words, source)
        for source in stored.source_states(database, clock.china_today())
        if source["state"] == "failed"
    }
    if run.events_of(Stopped) or (run.failures and not failing):
        failing[WHOLE_RUN] = wording.failed_run_text(words)
    announced = stored.lasting_spells(database, "failure")
    stored.end_spells(database, "failure", announced - failing.keys())
    for name, text in failing.items():
        if name not in announced:
            subject = run.id if name == WHOLE_RUN else f"{name}:{run.id}"
            raise_alert(database, run, Alert("failure", subject, text, lasting=name))


def deliver_alerts(run: Run) -> None:
    """An alert is marked only once it is taken, so a kill in between repeats it and never loses it."""
    with run.home.store.reading() as database:
        outdated, simulated = stored.outdated_alerts(database), is_simulated(database)
        pending = [alert for alert in stored.pending_alerts(database) if alert["alert_id"] not in outdated]
    taken: dict[str, list[str]] = {}
    for channel in channels_of(run.settings) if pending else ():
        taken[channel.key] = []
        if owed := [alert for alert in pending if channel.key not in alert["taken_by"]]:
            message = _message(run.home, run.settings, owed, simulated).fitted(channel.fits)
            run.record(offered := _offer(channel, message))
            if offered.refusal is None:
                taken[channel.key] = [alert["alert_id"] for alert in message.alerts]
    if outdated or taken:
        with run.home.store.writing() as database:
            stored.withdraw(database, outdated)
            if taken:
                stored.mark_taken(database, taken)


def send_trial(home: Home) -> list[Offered]:
    """A message to each channel. Nothing is stored."""
    settings = load_settings()
    if not (channels := channels_of(settings)):
        raise FlowError("There is nowhere to send a trial message. Set SITCAST_WEBHOOK or SITCAST_SMTP.")
    trial = {
        "alert_id": f"trial:{clock.now():%Y-%m-%dT%H:%M:%S}",
        "kind": "trial",
        "week_start": None,
        "text": wording.trial_text(Words(settings.lang)),
    }
    message = _message(home, settings, [trial], simulated=False)
    return [replace(_offer(channel, message), is_trial=True) for channel in channels]


def _unusual_weeks(database: Database, run: Run, words: Words) -> list[Alert]:
    """A week's surprises are one alert, so a total and its parts are not several."""
    alerts = []
    surprises = sorted(stored.unannounced_surprises(database), key=lambda row: not row["is_high_index"])
    for (is_high, week), group in groupby(surprises, lambda row: (row["is_high_index"], row["week_start"])):
        rows = list(group)
        if is_high:
            alert = Alert("high_index", str(week), wording.high_index_text(words, rows))
        else:
            alert = Alert("outside_band", f"{week}:{rows[0]['target']}", wording.surprises_text(words, rows))
        if stored.is_raised(database, alert.id):  # on other figures
            alert = replace(alert, subject=f"{alert.subject}:{run.id}")
        alerts.append(replace(alert, week=week, outcomes={row["target"]: row["outcome"] for row in rows}))
    return alerts


def _silences(database: Database, run: Run, words: Words) -> tuple[list[Alert], set[str]]:
    """The sources that have newly fallen silent, and those whose silence is over.

    Only the weekly run has looked at a source, and an import of old figures has not fallen silent.
    """
    today, announced = clock.china_today(), stored.lasting_spells(database, "overdue")
    late = [row for row in stored.source_states(database, today) if today > (row["expected_by"] or today)]
    alerts = []
    for source in late:
        name, week = source["source_name"], source["last_week"] + timedelta(weeks=1)
        is_news = source["came_in_time"] if source["kind"] == "import" else run.command == "run"
        if is_news and source["state"] == "overdue" and name not in announced:
            alerts.append(
                Alert("overdue", f"{week}:{name}", wording.overdue_text(words, source), week, lasting=name)
            )
    return alerts, announced - {source["source_name"] for source in late}


def _message(home: Home, settings: Settings, alerts: list[dict[str, Any]], simulated: bool) -> Message:
    public = [{name: alert[name] for name in ("alert_id", "kind", "week_start", "text")} for alert in alerts]
    return Message(settings.home_name or home.folder.name, public, simulated, Words(settings.lang))


def _offer(channel: Channel, message: Message) -> Offered:
    try:
        channel.send(message)
    except NotTaken as refusal:
        return Offered(channel.name, len(message.alerts), str(refusal))
    return Offered(channel.name, len(message.alerts), None)
