"""What assessing one's own network says."""

from flows.events import assess as events
from flows.views import wording
from flows.views.terminal import counted

SIMULATED = "SIMULATED input: this describes no real network, and is no evidence of accuracy."
MOST_NAMES = 6


def first_few(listed: str | None) -> str:
    names = (listed or "").split(", ")
    return ", ".join(names[:MOST_NAMES]) + f" and {len(names) - MOST_NAMES} more" * (len(names) > MOST_NAMES)


@wording.register
def _(event: events.SimulatedInput) -> str:
    aside = "\nThis home holds real assessments, so these simulated ones are not stored in it."
    return SIMULATED + aside * (not event.is_stored)


@wording.register
def _(event: events.SimulatedRemoved) -> str:
    return "The simulated assessments and scores were removed from this home."


@wording.register
def _(event: events.ColumnsIgnored) -> str:
    return f"Not used from {event.file}, as none of the sixteen: {first_few(', '.join(event.headings))}."


@wording.register
def _(event: events.EmptyRowsSkipped) -> str:
    return f"Passed over in {event.file}: {counted(event.rows, 'row')} with no reading."


@wording.register
def _(event: events.InventoryUsed) -> str:
    supplied = ", ".join(event.readings) or "nothing, as the file has its own figures"
    return f"For the readings, the inventory supplied {supplied}."


@wording.register
def _(event: events.LimitsStated) -> str:
    return f"The rule now uses your limits for {', '.join(event.readings)}."


@wording.register
def _(event: events.NumberedAgain) -> str:
    return f"{event.file} starts its numbers again with other readings, so they follow the stored ones."


@wording.register
def _(event: events.ReadingsReplaced) -> str:
    return f"Stored readings replaced by new ones for the same time: {event.rows:,}."


@wording.register
def _(event: events.ScoresReplaced) -> str:
    return (
        f"These {event.after:,} scored rows replace the {event.before:,} given earlier. "
        "To keep those too, put all in one file."
    )


@wording.register
def _(event: events.FutureHeldBack) -> str:
    return (
        f"Held back: {counted(event.rows, 'stored reading')} dated in the future, from {event.first_time} "
        f"in {event.file}. `sitcast imports` and `sitcast undo` take a file back."
    )


@wording.register
def _(event: events.BpnnsReady) -> str:
    lines = [f"{event.damaged} was damaged."] if event.damaged else []
    lines.append(
        f"Trained {counted(len(event.hidden_units), 'BPNN')} on {event.scored_rows:,} scored rows "
        f"({', '.join(map(str, event.hidden_units))} hidden units)."
        if event.were_trained
        else f"Used the BPNNs trained earlier on {event.file}."
    )
    if event.constant_columns:
        lines.append(
            f"Constant in the scored rows, so nothing is learnt from: {', '.join(event.constant_columns)}."
        )
    return "\n".join(lines)


@wording.register
def _(event: events.TooFewScores) -> str:
    return (
        f"{event.group}: the rule grades it. A BPNN needs at least {event.needed} scored rows with its "
        f"readings filled in, and there {'is' if event.rows == 1 else 'are'} {event.rows}."
    )


@wording.register
def _(event: events.BpnnTried) -> str:
    if not event.beats_rule:
        verdict = "the rule still grades it, as the BPNN does not beat the rule"
    elif not event.beats_constant:
        verdict = "the rule still grades it, as the BPNN does no better than always giving your typical score"
    else:
        verdict = "the BPNN takes over, as it beats the rule"
    left_out = f" Left out for an empty cell: {counted(event.rows_left_out, 'scored row')}."
    return (
        f"{event.group}: {verdict} on {event.held_out_rows:,} held-out rows (grades right: BPNN "
        f"{event.bpnn_accuracy:.0%}, rule {event.rule_accuracy:.0%})."
    ) + left_out * bool(event.rows_left_out)


@wording.register
def _(event: events.ReadingsAssessed) -> str:
    return f"Readings assessed: {event.rows:,}, in a history of {event.in_history:,}."


@wording.register
def _(event: events.ReadingsMissing) -> str:
    names = ", ".join(event.readings)
    return f"Rows with a reading missing are graded on the rest: {event.rows:,} ({names}). See `note`."


@wording.register
def _(event: events.ReadingsBeyondRange) -> str:
    return (
        f"Rows with a reading beyond the trained range are less sure: {event.rows:,} "
        f"({', '.join(event.readings)}). See `note`."
    )


@wording.register
def _(event: events.NoReadings) -> str:
    return "No reading of our own network is stored."


@wording.register
def _(event: events.NewestAssessed) -> str:
    return (
        f"Our own network{' (SIMULATED)' * event.simulated} at {event.time}: {event.level or 'no level yet'}"
        + f", driven by {first_few(event.drivers)}" * bool(event.drivers)
        + f". Unknown: {event.unknown_groups}" * bool(event.unknown_groups)
        + "."
    )


@wording.register
def _(event: events.StarterWritten) -> str:
    return (
        f"To teach it your own judgement, score the {counted(event.new_rows, 'new row')} in {event.path} "
        "from 0 to 1, and give that file to `sitcast assess --scores`."
    )


@wording.register
def _(event: events.StarterLeft) -> str:
    return f"{event.path} holds work that is not in use, so it was left. Give it to --scores, or delete it."
