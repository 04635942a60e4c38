"""The security-situation index, its parts and the tasks cut from it."""

from warehouse.schema.declare import INDICATOR, WEEK_START, table
from warehouse.schema.sources import RATING

SITUATION = table(
    "situation",
    "The index, one row for every week from the first to the last, gaps included.",
    week_start=WEEK_START,
    year=("INTEGER NOT NULL", "The year that the week's Sunday is in."),
    issue=("INTEGER NOT NULL", "The week's number in CNCERT's calendar, which is not the ISO week."),
    sa=("DOUBLE", "The index, 0 to 1, higher is worse: weighted shares of each 52-week peak."),
    sa_low=("DOUBLE", "The least that `sa` could be, given the unknown members of the basket."),
    sa_high=("DOUBLE", "The most that `sa` could be."),
    sa_paper=("DOUBLE", "The index on each calendar year's peaks. It uses hindsight: for reproduction only."),
    percentile=("DOUBLE", "The rank of `sa` in the past 52 weeks under today's basket, 0 to 100."),
    level=("VARCHAR", "`safe`, `mild`, `general`, `moderate` or `high`, relative to the past year's peaks."),
    coverage=("DOUBLE NOT NULL", "The share of the index's weight that is in the basket."),
    official_rating=RATING,
    is_break=("BOOLEAN NOT NULL", "The basket changed in this week, so `sa` is not comparable across it."),
    reason=("VARCHAR", "Why `sa` is null: `no_report`, `member_unknown` or `low_coverage`."),
    paper_coverage=("DOUBLE NOT NULL", "The share of the index's weight behind `sa_paper`."),
)

CONTRIBUTIONS = table(
    "contributions",
    "Each basket member's part of `sa`. A week's parts sum to it.",
    week_start=WEEK_START,
    indicator=INDICATOR,
    weight=("DOUBLE NOT NULL", "The member's weight, scaled so that the basket's sum to 1."),
    share=("DOUBLE", "Its level as a share of its 52-week peak; null where unknown."),
    contribution=("DOUBLE", "`weight` times `share`."),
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

RELATIONS = (SITUATION, CONTRIBUTIONS, WINDOWS)
