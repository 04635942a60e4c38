"""What was worth announcing."""

from warehouse.schema.declare import RUN_ID, WEEK_START, table

ALERT_ID = ("VARCHAR NOT NULL", "A stable key: an alert that is offered again has the same one.")

ALERTS = table(
    "alerts",
    "Things worth announcing. Each is raised once, with or without a channel to send it by.",
    alert_id=ALERT_ID,
    kind=("VARCHAR NOT NULL", "`outside_band`, `high_index`, `worse_level`, `overdue` or `failure`."),
    week_start=("DATE", WEEK_START[1]),
    message=("VARCHAR NOT NULL", "The text of the announcement."),
    raised_at=("TIMESTAMP NOT NULL", "When it was raised, in UTC."),
    delivery=(
        "VARCHAR NOT NULL",
        "`no_webhook` (no channel was set), `pending`, `sent` (every channel took it) or `withdrawn` "
        "(its figures were taken back before it was sent).",
    ),
    run_id=RUN_ID,
    taken_by=("VARCHAR[] DEFAULT []", "The channels that took it: `webhook`, `mail`."),
    lasting=("VARCHAR", "While a failure or a silence lasts, whose it is; afterwards null."),
)

ALERT_TARGETS = table(
    "alert_targets",
    "The series and indices that each alert on an unusual week was about.",
    alert_id=ALERT_ID,
    target=("VARCHAR NOT NULL", "The series or index."),
    week_start=WEEK_START,
    outcome=("DOUBLE", "Its value when the alert was raised; null for an alert of format 1."),
)

RELATIONS = (ALERTS, ALERT_TARGETS)
