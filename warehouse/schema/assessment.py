"""The assessment of one's own network."""

from transforms.vocabulary import LEVELS
from warehouse.schema.declare import Table, View, table, view

_GROUPS = {
    "stability": "higher is safer",
    "threat": "higher is worse",
    "vulnerability": "higher is worse",
    "disaster_tolerance": "higher is safer",
}
READINGS = {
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
    "True if it rests on SIMULATED files; such rows are not used once there are real ones.",
)
_DELIVERY = ("INTEGER NOT NULL", "What brought it; see `deliveries`. It counts until that is undone.")
_KEY = {
    "time": ("TIMESTAMP", "When the readings were taken; in UTC if the file gave an offset."),
    "number": ("BIGINT", "The row's number, in place of `time`, where the file numbers its readings."),
}
_ADDED_KEY = {
    "numbering": ("INTEGER", "1 for the first run of numbers, and one more each time they start again."),
    "zoned_time": ("VARCHAR", "`time` on the file's own clock, with its offset; null if it gave none."),
}
_ORIGIN = {
    "file": ("VARCHAR NOT NULL", "The name of the file that the row came from."),
    "line": ("INTEGER NOT NULL", "Its line or sheet row in that file."),
    "simulated": _SIMULATED,
}
_FIGURES = {name: ("DOUBLE", comment) for name, comment in READINGS.items()}
_USERS_SCORES = {name: ("DOUBLE", f"Your score from 0 to 1; {sense}.") for name, sense in _GROUPS.items()}

READING_VERSIONS = table(
    "reading_versions",
    "Every distinct row of readings or scores that a file has held, once. `reading_claims` says which files.",
    version_id=("BIGINT NOT NULL", "The row's own number."),
    is_scored=("BOOLEAN NOT NULL", "True for a row of a scored file."),
    **_KEY,
    **_ADDED_KEY,
    given=("VARCHAR NOT NULL", "The readings that its file had columns for. It says nothing of the others."),
    **_FIGURES,
    **_USERS_SCORES,
)

READING_CLAIMS = table(
    "reading_claims",
    "Which rows each delivery of readings held. `assessments` and `network_scores` follow from these.",
    delivery_id=_DELIVERY,
    version_id=("BIGINT NOT NULL", "The row; see `reading_versions`."),
    **_ORIGIN,
)

READING_LIMITS = table(
    "reading_limits",
    "The limits that you have stated. Those of the newest delivery in force are used.",
    delivery_id=_DELIVERY,
    reading=("VARCHAR NOT NULL", "One of the sixteen."),
    caution=("DOUBLE NOT NULL", "From here the rule gives the reading's group the middle grade."),
    danger=("DOUBLE NOT NULL", "From here, its worst grade."),
    simulated=_SIMULATED,
)

ASSESSMENTS = table(
    "assessments",
    "Every reading of your own network, graded by a rule or by BPNNs that learnt from `network_scores`.",
    **_KEY,
    **_ORIGIN,
    **_FIGURES,
    **{
        name: ("DOUBLE", f"The score from 0 to 1, null if unknown; {sense}.")
        for name, sense in _GROUPS.items()
    },
    **{
        f"{name}_grade": ("VARCHAR", f"`low`, `medium` or `high`; {sense}.")
        for name, sense in _GROUPS.items()
    },
    value=("DOUBLE", "The danger from 0 to 1, inside its level's band; null if no group could be graded."),
    level=("VARCHAR", "`safe`, `mild`, `general`, `moderate` or `high`; never `safe` with a group unknown."),
    next_level=("VARCHAR", "The likeliest level of the next reading, from this row and earlier ones alone."),
    **{
        f"chance_{level}": ("DOUBLE", f"The chance that the next reading's level is `{level}`.")
        for level in LEVELS
    },
    note=("VARCHAR", "`missing_readings`, `beyond_range` and `unknown_groups` in words."),
    next_level_tested=("INTEGER", "How many earlier guesses of `next_level` have had their outcome."),
    next_level_accuracy=("DOUBLE", "The share of those that were right."),
    same_as_last_accuracy=("DOUBLE", "The share that the same level as last time would have had right."),
    majority_accuracy=("DOUBLE", "The share that the commonest level so far would have had right."),
    **{f"{name}_by": ("VARCHAR", "What gave the score: `rule` or `bpnn`.") for name in _GROUPS},
    drivers=("VARCHAR", "The readings that moved a group from its safest grade, the worst first."),
    unknown_groups=("VARCHAR", "The groups with no reading, or too few earlier ones to judge by."),
    missing_readings=("VARCHAR", "The readings that other rows have and this one lacks."),
    beyond_range=("VARCHAR", "The readings beyond the range that their BPNN was trained on."),
    **_ADDED_KEY,
)

NETWORK_SCORES = table(
    "network_scores",
    "The scored rows in force. The BPNNs can always be trained again from them.",
    **_KEY,
    **_ORIGIN,
    **_FIGURES,
    **_USERS_SCORES,
    **_ADDED_KEY,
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
    "The newest assessment of your own network.",
    f"""SELECT coalesce(zoned_time, time::VARCHAR, 'reading ' || number) AS time,
        * EXCLUDE ({", ".join(_KEY | _ADDED_KEY | _FIGURES)})
    FROM assessments ORDER BY assessments.time DESC, numbering DESC, number DESC LIMIT 1""",
    ASSESSMENTS,
    time="When the readings were taken, with any offset that the file gave, or their number, as text.",
)

RELATIONS: tuple[Table | View, ...] = (
    READING_VERSIONS,
    READING_CLAIMS,
    READING_LIMITS,
    ASSESSMENTS,
    NETWORK_SCORES,
    ASSESSMENT_CONFUSION,
    ASSESSMENT_ACCURACY,
    LATEST_ASSESSMENT,
)
