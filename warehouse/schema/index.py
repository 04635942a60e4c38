"""The indices, their parts, and the tasks cut from the main one."""

from transforms.vocabulary import INDEX_TARGET
from warehouse.schema.catalogue import INDEX_NAME
from warehouse.schema.counts import ERA
from warehouse.schema.declare import INDICATOR, WEEK_START, table, view
from warehouse.schema.sources import RATING

TARGET = ("VARCHAR NOT NULL", "Its name among forecasts: `sa` for the main index, else `sa:NAME`.")

INDEX_VALUES = table(
    "index_values",
    "Every index, one row for every week from its own first to its own last, gaps included.",
    index_name=INDEX_NAME,
    target=TARGET,
    week_start=WEEK_START,
    year=("INTEGER NOT NULL", "The year that the week's Sunday is in."),
    issue=("INTEGER NOT NULL", "The week's number in CNCERT's calendar, which is not the ISO week."),
    sa=("DOUBLE", "The index, 0 to 1, higher is worse: weighted shares of each 52-week peak."),
    sa_low=("DOUBLE", "The least that `sa` could be, given the unknown members of the basket."),
    sa_high=("DOUBLE", "The most that `sa` could be."),
    sa_paper=("DOUBLE", "The index on each calendar year's peaks. It uses hindsight: for reproduction only."),
    percentile=("DOUBLE", "Its rank, 0 to 100, among the past 52 weeks under its own basket and peaks."),
    level=("VARCHAR", "`safe`, `mild`, `general`, `moderate` or `high`, relative to the past year's peaks."),
    coverage=("DOUBLE NOT NULL", "The share of the index's weight that is in the basket."),
    official_rating=RATING,
    is_break=("BOOLEAN NOT NULL", "The basket changed in this week, so `sa` is not comparable across it."),
    reason=("VARCHAR", "Why `sa` is null: `no_report`, `member_unknown` or `low_coverage`."),
    paper_coverage=("DOUBLE NOT NULL", "The share of the index's weight behind `sa_paper`."),
    era=ERA,
)

SITUATION = view(
    "situation",
    "The main index, one row for every week from its first to its last, gaps included.",
    f"SELECT * EXCLUDE (index_name, target, era) FROM index_values WHERE target = '{INDEX_TARGET}'",
    INDEX_VALUES,
)

INDEX_CONTRIBUTIONS = table(
    "index_contributions",
    "Each basket member's part of each index. A week's parts sum to its `sa`.",
    index_name=INDEX_NAME,
    target=TARGET,
    week_start=WEEK_START,
    indicator=INDICATOR,
    weight=("DOUBLE NOT NULL", "The member's weight, scaled so that the basket's sum to 1."),
    share=("DOUBLE", "Its count or chained level as a share of its 52-week peak; null where unknown."),
    contribution=("DOUBLE", "`weight` times `share`."),
)

CONTRIBUTIONS = view(
    "contributions",
    "Each basket member's part of the main index.",
    f"SELECT * EXCLUDE (index_name, target) FROM index_contributions WHERE target = '{INDEX_TARGET}'",
    INDEX_CONTRIBUTIONS,
)

OUTCOMES = view(
    "outcomes",
    "What forecasts are set against. One is scored only if its week is in the era that it was made in.",
    """
    SELECT target, week_start, sa AS outcome, era, 'index' AS unit FROM index_values
    UNION ALL
    SELECT indicator, week_start, coalesce(value, chained_level), era,
           CASE WHEN value IS NULL THEN 'chained' ELSE 'count' END
    FROM counts WHERE coalesce(value, chained_level) IS NOT NULL
    """,
    INDEX_VALUES,
    target="The series, or the index's name among forecasts.",
    outcome="The count, the chained level or the index; null where an index is unknown.",
    unit="`count`, `chained` or `index`.",
)

WINDOWS = table(
    "windows",
    "The sliding-window tasks of the MAML-BiGRU: five weeks of `sa`, and the sixth as the label.",
    week_start=("DATE NOT NULL", "The Monday of the label's week."),
    year=("INTEGER NOT NULL", "The task: the label's year."),
    role=("VARCHAR NOT NULL", "`support` (a year's first 70%), `query` (the rest) or `excluded`."),
    inputs=("DOUBLE[] NOT NULL", "The five weeks before the label, oldest first."),
    label=("DOUBLE", "The value to predict."),
    reason=("VARCHAR", "Why the pair is excluded: it spans a `gap` or a `break`."),
)

RELATIONS = (SITUATION, INDEX_VALUES, CONTRIBUTIONS, INDEX_CONTRIBUTIONS, OUTCOMES, WINDOWS)
