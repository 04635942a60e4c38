"""What the sources say, before it is judged."""

from warehouse.schema.declare import INDICATOR, WEEK_START, table

ADDRESS = ("VARCHAR", "Where the source came from: its URL, or the name of a saved file.")
SHA256 = ("VARCHAR", "The SHA-256 of the source's bytes, under which the home keeps them.")
PAGE = ("INTEGER", "The page of the report, from 1; for a table file, the row.")
MATCHED_TEXT = ("VARCHAR", "The words that the figure was read from.")
RATING = ("VARCHAR", "CNCERT's own rating, from best to worst: 优, 良, 中, 差, 危.")

REPORTS = table(
    "reports",
    "Every archived report, and what the reader made of it.",
    sha256=SHA256,
    address=ADDRESS,
    fetched_at=("TIMESTAMP NOT NULL", "When it entered the archive, in UTC."),
    stored_at=("TIMESTAMP NOT NULL", "When it was first read, in UTC."),
    listed_year=("INTEGER", "The year in the title on the site's list."),
    listed_issue=("INTEGER", "The issue in the title on the site's list."),
    listed_on=("DATE", "The date beside it on the site's list."),
    parser_version=("VARCHAR NOT NULL", "The version of the reader that last read it."),
    refusal=("VARCHAR", "Why it could not be read, as a code; null if it was read."),
    refusal_detail=("VARCHAR", "Why it could not be read, in words."),
    year=("INTEGER", "The year printed in the report."),
    issue=("INTEGER", "The issue printed in the report."),
    period_start=("DATE", "The first day of the printed period."),
    period_end=("DATE", "The last day of the printed period."),
    rating=RATING,
    rating_page=("INTEGER", "The page that gives the rating."),
    rating_text=("VARCHAR", "The words that give the rating."),
)

FACTS = table(
    "facts",
    "Every figure as printed, right or wrong. `counts` holds those that passed the checks.",
    sha256=SHA256,
    indicator=INDICATOR,
    kind=("VARCHAR NOT NULL", "`count`, or `change` for a week-on-week percentage."),
    value=("DOUBLE NOT NULL", "The count, or the signed percentage."),
    precision=("DOUBLE NOT NULL", "What the last printed digit is worth: 1000 for 57.8万."),
    witness=("VARCHAR NOT NULL", "`prose`, or `panel` for the table on the front page."),
    page=PAGE,
    matched_text=MATCHED_TEXT,
)

IMPORTED_CELLS = table(
    "imported_cells",
    "The newest imported cell of each week and series.",
    week_start=WEEK_START,
    indicator=INDICATOR,
    value=("DOUBLE", "The count; null for an empty cell."),
    change_pct=("DOUBLE", "The signed week-on-week percentage, if the file gave one."),
    address=ADDRESS,
    sha256=SHA256,
    page=PAGE,
    matched_text=("VARCHAR", "The cell as it was written."),
)

IMPORTED_RATINGS = table(
    "imported_ratings", "CNCERT's ratings from imported files.", week_start=WEEK_START, rating=RATING
)

FAILED_DOWNLOADS = table(
    "failed_downloads",
    "Listed issues that could not be downloaded. Each run tries them again.",
    year=("INTEGER NOT NULL", "The year on the site's list."),
    issue=("INTEGER NOT NULL", "The issue on the site's list."),
    reason=("VARCHAR NOT NULL", "Why, as a code."),
    detail=("VARCHAR NOT NULL", "Why, in words."),
)

RELATIONS = (REPORTS, FACTS, IMPORTED_CELLS, IMPORTED_RATINGS, FAILED_DOWNLOADS)
