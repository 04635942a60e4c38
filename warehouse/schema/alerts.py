"""What was worth announcing."""

from warehouse.schema.declare import RUN_ID, WEEK_START, table

ALERTS = table(
    "alerts",
    "Things worth announcing. Each is raised once, with or without a webhook.",
    alert_id=("VARCHAR NOT NULL", "A stable key; the same event always has the same one."),
    kind=("VARCHAR NOT NULL", "`high_index`, `outside_band`, `overdue` or `failure`."),
    week_start=("DATE", WEEK_START[1]),
    message=("VARCHAR NOT NULL", "The text of the announcement."),
    raised_at=("TIMESTAMP NOT NULL", "When it was raised, in UTC."),
    delivery=("VARCHAR NOT NULL", "`no_webhook`, `pending`, `sending` (its run was killed) or `sent`."),
    run_id=RUN_ID,
)


RELATIONS = (ALERTS,)
