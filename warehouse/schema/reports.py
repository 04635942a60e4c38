"""What CNCERT's reports print, before it is judged."""

from warehouse.schema.declare import INDICATOR, table
from warehouse.schema.sources import ADDRESS, MATCHED_TEXT, PAGE, RATING, SHA256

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
    kind=(
        "VARCHAR NOT NULL",
        "`count`; `change` for a week-on-week percentage; `unread` for a label whose figure was not read.",
    ),
    value=("DOUBLE", "The count, or the signed percentage; null if unread."),
    precision=("DOUBLE", "What the last printed digit is worth: 1000 for 57.8万."),
    witness=("VARCHAR NOT NULL", "`prose`, or `panel` for the table on the front page."),
    page=PAGE,
    matched_text=MATCHED_TEXT,
    library=("VARCHAR", "`pdfplumber` if only the second reading of the PDF gave it; else null."),
)

FAILED_DOWNLOADS = table(
    "failed_downloads",
    "Listed issues that could not be downloaded. Each run tries them again.",
    year=("INTEGER NOT NULL", "The year on the site's list."),
    issue=("INTEGER NOT NULL", "The issue on the site's list."),
    reason=("VARCHAR NOT NULL", "Why, as a code."),
    detail=("VARCHAR NOT NULL", "Why, in words."),
)


RELATIONS = (REPORTS, FACTS, FAILED_DOWNLOADS)
