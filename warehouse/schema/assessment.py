"""The assessment of one's own network."""

from warehouse.schema.declare import Table, View, table, view

_GROUPS = {
    "stability": "higher is safer",
    "threat": "higher is worse",
    "vulnerability": "higher is worse",
    "disaster_tolerance": "higher is safer",
}
_READINGS = {
    "mean_time_between_failures": "Stability: the mean time between failures.",
    "traffic_change_rate": "Stability: the rate of change of traffic.",
    "total_traffic": "Stability: the total traffic.",
    "live_critical_devices": "Stability: how many critical devices are up.",
    "alarms": "Threat: the number of alarms.",
    "bandwidth_use": "Threat: the share of bandwidth in use.",
    "inbound_traffic": "Threat: the inbound traffic.",
    "incident_frequency": "Threat: how often incidents have happened.",
    "vulnerabilities": "Vulnerability: the number of vulnerabilities.",
    "vulnerability_level": "Vulnerability: CVSS scores weighted by their hosts' importance.",
    "open_ports": "Vulnerability: open ports on critical devices.",
    "topology": "Vulnerability: the summed scores of the network's segments.",
    "bandwidth": "Disaster tolerance: the network's bandwidth.",
    "security_devices": "Disaster tolerance: the number of security devices.",
    "operating_system": "Disaster tolerance: the summed scores of the hosts' operating systems.",
    "server_threads": "Disaster tolerance: concurrent threads that the main server supports.",
}
_SIMULATED = (
    "BOOLEAN NOT NULL",
    "True if it rests on SIMULATED files; the first real assessment removes such rows.",
)
_ROW = {
    "time": ("TIMESTAMP", "When the readings were taken; in UTC if the file gave an offset."),
    "number": ("BIGINT", "The row's number, in place of `time`, where the file numbers its readings."),
    "file": ("VARCHAR NOT NULL", "The name of the file that the row came from."),
    "line": ("INTEGER NOT NULL", "Its line or sheet row in that file."),
    "simulated": _SIMULATED,
} | {name: ("DOUBLE", comment) for name, comment in _READINGS.items()}

ASSESSMENTS = table(
    "assessments",
    "Every reading of your own network, assessed by the networks learnt from `network_scores`.",
    **_ROW,
    **{name: ("DOUBLE", f"The network's score from 0 to 1; {sense}.") for name, sense in _GROUPS.items()},
    **{
        f"{name}_grade": ("VARCHAR", f"`low`, `medium` or `high`; {sense}.")
        for name, sense in _GROUPS.items()
    },
    value=("DOUBLE", "The danger from 0 to 1, inside its level's band; null if a reading is missing."),
    level=("VARCHAR", "`safe`, `mild`, `general`, `moderate` or `high`, from the four grades."),
    next_level=("VARCHAR", "The likeliest level of the next reading, from this row and earlier ones alone."),
    **{
        f"chance_{level}": ("DOUBLE", f"The chance that the next reading's level is `{level}`.")
        for level in ("safe", "mild", "general", "moderate", "high")
    },
    note=("VARCHAR", "The readings that are missing, or beyond the range that was learnt from."),
)

NETWORK_SCORES = table(
    "network_scores",
    "The scored rows last given to `assess`. The networks can always be trained again from them.",
    **_ROW,
    **{name: ("DOUBLE", f"Your score from 0 to 1; {sense}.") for name, sense in _GROUPS.items()},
)

ASSESSMENT_CONFUSION = table(
    "assessment_confusion",
    "Confusion matrices of the assessment's models and their baselines, on rows later than they learnt from.",
    target=("VARCHAR NOT NULL", "A group, whose grade was guessed; `level`, from all four; or `next_level`."),
    model=("VARCHAR NOT NULL", "The model or baseline that guessed."),
    actual=("VARCHAR NOT NULL", "The grade or level by your scores; for `next_level`, as it was assessed."),
    predicted=("VARCHAR NOT NULL", "The guess."),
    cases=("INTEGER NOT NULL", "How many rows had this pair."),
    simulated=_SIMULATED,
)

ASSESSMENT_ACCURACY = view(
    "assessment_accuracy",
    "The accuracy of the assessment's models beside their baselines.",
    """SELECT target, model, sum(cases * (actual = predicted)::INT) / sum(cases) AS accuracy,
        sum(cases)::BIGINT AS cases, simulated
    FROM assessment_confusion GROUP BY ALL ORDER BY target, accuracy DESC, model""",
    ASSESSMENT_CONFUSION,
    accuracy="The share of guesses that were right.",
    cases="How many rows were guessed.",
)

LATEST_ASSESSMENT = view(
    "latest_assessment",
    "The newest assessment of your own network that has a level.",
    f"""SELECT coalesce(time::VARCHAR, 'reading ' || number) AS time,
        * EXCLUDE (time, number, {", ".join(_READINGS)})
    FROM assessments WHERE level IS NOT NULL ORDER BY assessments.time DESC, number DESC LIMIT 1""",
    ASSESSMENTS,
    time="When the readings were taken, or their number, as text.",
)

RELATIONS: tuple[Table | View, ...] = (
    ASSESSMENTS,
    NETWORK_SCORES,
    ASSESSMENT_CONFUSION,
    ASSESSMENT_ACCURACY,
    LATEST_ASSESSMENT,
)
