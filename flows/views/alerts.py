"""Alerts, in the terminal."""

from flows.events.alerts import AlertRaised, Offered
from flows.views import wording

SAID_BY_THEIR_STAGES = ("failure", "overdue")


@wording.register
def _(event: AlertRaised) -> str:
    if event.kind in SAID_BY_THEIR_STAGES:
        return ""
    return "Alert: " + event.message.replace("\n", "\n       ")


@wording.register
def _(event: Offered) -> str:
    what = "the trial message" if event.is_trial else f"{event.alerts} alert{'s' * (event.alerts != 1)}"
    channel = event.channel[0].upper() + event.channel[1:]
    if event.refusal is None:
        return f"{channel} took {what}."
    then = "" if event.is_trial else " The next run tries again."
    return f"{channel} did not take {what} ({event.refusal}).{then}"
