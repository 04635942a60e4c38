"""Each week against the forecast made for it. docs/alerts.md gives the method.

It is a view, so that nothing in it can outlast the counts and forecasts that it follows from.
"""

from transforms.vocabulary import INDEX_TARGET
from warehouse.schema.declare import WEEK_START, table, view
from warehouse.schema.outlook import FORECAST_OUTCOMES
from warehouse.schema.status import IS_SIMULATED, STATUS

USUAL_FALSE_ALARMS = 1  # a quarter
RECORD_WEEKS = 104  # how far back the home's surprises set its threshold
TRUSTED_WEEKS = 20  # with fewer, it leans on theory

LEAST_SPREAD = 0.01  # of a band with no width
STRIKING = 2.5  # spreads; no week adds more than this to the evidence of several
SLOW_WEEKS = 4  # over which evidence of a rise is summed
# How the false alarms are shared out.
RISE_SHARE, SLOW_RISE_SHARE, FALL_SHARE = 0.65, 0.3, 0.05

ALERT_SETTINGS = table(
    "alert_settings",
    "The setting behind `surprises`, as of the last forecast. Empty for the default.",
    false_alarms=("DOUBLE NOT NULL", "The false alarms that the home may raise in a quarter."),
)


def _before(weeks: int, through: str = "1 PRECEDING") -> str:
    return f"PARTITION BY target ORDER BY week_number RANGE BETWEEN {weeks} PRECEDING AND {through}"


# A logistic with 2.5% beyond 1.96 spreads, as weeks' errors have longer tails than the normal's.
# Past 5 spreads it falls as a power, so that far weeks keep their order and nothing overflows.
_LONG_TAIL = "1 / (1 + exp(1.87 * (least(abs(z), 5) + 5 * ln(greatest(abs(z), 5) / 5))))"
# Their capped sums do not. DuckDB has no normal distribution; this is the usual cubic logistic in its place.
_NORMAL_TAIL = "1 / (1 + exp(1.5976 * run_up + 0.070566 * run_up ** 3))"

_ERRORS = f"""
nearest AS (
    SELECT target, target_end_date - 6 AS week_start, model_id, kind, median AS expected, outcome,
           low_95, low_80, high_80, high_95, (target_end_date - DATE '1970-01-04') // 7 AS week_number,
           split_part(target, ':', 1) = '{INDEX_TARGET}' AS is_index
    FROM forecast_outcomes WHERE outcome IS NOT NULL AND NOT crosses_break AND horizon <= 4
    QUALIFY row_number() OVER (PARTITION BY target, target_end_date
        ORDER BY model_id <> 'default', model_id <> 'naive', model_id, horizon, kind <> 'live') = 1
), scaled AS (
    SELECT *, on_scale(outcome, is_index) AS came, on_scale(expected, is_index) AS middle,
           greatest({LEAST_SPREAD}, CASE WHEN came >= middle
               THEN greatest((on_scale(high_95, is_index) - middle) / 1.96,
                             (on_scale(high_80, is_index) - middle) / 1.28)
               ELSE greatest((middle - on_scale(low_95, is_index)) / 1.96,
                             (middle - on_scale(low_80, is_index)) / 1.28) END) AS spread,
           (came - middle) / spread AS error,
           CASE WHEN NOT is_index AND outcome = round(outcome)
                THEN 2 * abs(sqrt(outcome + 0.375) - sqrt(greatest(expected, 0) + 0.375)) END AS poisson_error
    FROM nearest
)"""

# A return to what was expected before a striking week is no surprise, however far the forecast had followed.
_CHANCES = f"""
standardised AS (
    SELECT *, least(middle, min(middle) FILTER (error > {STRIKING}) OVER quarter) AS before_rise,
           greatest(middle, max(middle) FILTER (error < -{STRIKING}) OVER month,
                    max(middle) FILTER (error < -{2 * STRIKING}) OVER quarter) AS before_fall,
           greatest(0, came - before_fall, before_rise - came) / spread AS fresh_error,
           sign(error) * least(fresh_error, poisson_error) AS z,
           greatest(-{STRIKING}, least({STRIKING}, z)) AS evidence
    FROM scaled
    WINDOW month AS ({_before(4)}), quarter AS ({_before(13)})
), chances AS (
    SELECT *, sum(evidence) OVER ({_before(SLOW_WEEKS - 1, "CURRENT ROW")}) / sqrt({SLOW_WEEKS}) AS run_up,
           {_LONG_TAIL} / CASE WHEN z > 0 THEN {RISE_SHARE} ELSE {FALL_SHARE} END AS chance_alone,
           CASE WHEN z > 1 THEN {_NORMAL_TAIL} / {SLOW_RISE_SHARE} END AS chance_summed,
           least(1, chance_alone, chance_summed) AS chance
    FROM standardised
)"""

# A week's score is its least chance times the number of targets. Were the chances exact and independent,
# scores would be exponential; the home's own earlier scores show how far from that they are. Real incidents
# are among those, so the third lowest is the lowest relied on, and the lower quartile gives a floor.
_THRESHOLDS = f"""
weeks AS (
    SELECT week_number, max(count(*)) OVER (ORDER BY week_number RANGE 8 PRECEDING) AS targets,
           targets * coalesce(min(chance) FILTER (NOT is_echo), 1) AS score
    FROM (SELECT *, coalesce(min(chance) OVER ({_before(4)}) < least(chance, 0.01), false) AS is_echo
          FROM chances)
    GROUP BY week_number
), ranked AS (
    SELECT week_number, targets, list_sort(list(score) OVER (
               ORDER BY week_number RANGE BETWEEN {RECORD_WEEKS} PRECEDING AND 1 PRECEDING)) AS past,
           (SELECT coalesce(max(false_alarms), {USUAL_FALSE_ALARMS}) / 13 FROM alert_settings) AS rate
    FROM weeks
), thresholds AS (
    SELECT week_number, coalesce(len(past), 0) AS known, -ln(1 - rate) AS in_theory,
           CAST(least(known, greatest(3, ceil(rate * (known + 1)))) AS INTEGER) AS place,
           greatest(past[place] * ln(1 - rate) / ln(1 - place / (known + 1)),
                    past[(known + 3) // 4] * 1e-4) AS in_practice,
           least(1, known / {TRUSTED_WEEKS}) AS trust,
           least(2 * rate, in_theory ** (1 - trust) * coalesce(in_practice, 1) ** trust / targets)
               AS threshold
    FROM ranked
)"""

# An unusual week continues the last one's event if no week between fell two thirds of the way back,
# unless it is more than twice as far out.
_EVENTS = f"""
judged AS (
    SELECT *, chance < threshold AS is_unusual, CASE WHEN error >= 0 THEN 'up' ELSE 'down' END AS direction,
           avg(middle) OVER ({_before(8, "CURRENT ROW")}) AS usual
    FROM chances JOIN thresholds USING (week_number)
), paired AS (
    SELECT target, week_start, week_number, direction, z,
           lag({{'week': week_number, 'direction': direction, 'z': z, 'back_at': (2 * usual + came) / 3}})
               OVER (PARTITION BY target ORDER BY week_number) AS last
    FROM judged WHERE is_unusual
), begun AS (
    SELECT p.target, p.week_start,
           p.last IS NULL OR p.last.direction <> p.direction OR p.week_number - p.last.week > 13
           OR abs(p.z) > 2 * greatest(abs(p.last.z), {STRIKING}) OR EXISTS (
               SELECT 1 FROM judged b
               WHERE b.target = p.target AND b.week_number > p.last.week AND b.week_number < p.week_number
                 AND sign(p.z) * (b.came - p.last.back_at) < 0
           ) AS begins
    FROM paired p
), events AS (
    SELECT target, week_start,
           max(week_start) FILTER (begins) OVER (PARTITION BY target ORDER BY week_start) AS since
    FROM begun
)"""

SURPRISES = view(
    "surprises",
    "Was it unusual? Each week of every series and index, against the forecast made for it.",
    f"""
    WITH {_ERRORS}, {_CHANCES}, {_THRESHOLDS}, {_EVENTS}
    SELECT target, week_start, expected, low_95, high_95, outcome, direction, chance, is_unusual, since,
           CASE WHEN is_unusual AND chance_alone >= threshold THEN {SLOW_WEEKS} ELSE 1 END
               AS weeks_of_evidence,
           threshold, model_id, kind, {IS_SIMULATED}
    FROM judged LEFT JOIN events USING (target, week_start)
    ORDER BY week_start DESC, chance, target
    """,
    FORECAST_OUTCOMES,
    STATUS,
    week_start=WEEK_START[1],
    expected="The median of the nearest forecast: `default`'s, or where it made none, `naive`'s.",
    outcome="What came.",
    direction="`up` or `down`: the side of `expected` on which it came.",
    chance="The share of ordinary weeks that are this surprising. Rises count for more than falls.",
    is_unusual="`chance` is below `threshold`.",
    since="For an unusual week, the Monday on which its event began: a rise that lasts is one event.",
    weeks_of_evidence="More than 1 for a slow rise, which only that many weeks together make unusual.",
    threshold="The chance that holds the whole home to its false alarms, set from earlier weeks alone.",
)

SCALE_MACRO = """
CREATE OR REPLACE MACRO on_scale(value, is_index) AS
CASE WHEN is_index THEN value ELSE ln(1 + greatest(value, 0)) END
"""

RELATIONS = (ALERT_SETTINGS, SURPRISES)
MACROS = (SCALE_MACRO,)
