"""Where figures come from, and what they say before they are judged."""

from warehouse.schema.declare import INDICATOR, RUN_ID, WEEK_START, table

ADDRESS = ("VARCHAR", "Where the source came from: its URL, or the name of a saved file.")
SHA256 = ("VARCHAR", "The SHA-256 of the source's bytes, under which the home keeps them.")
PAGE = ("INTEGER", "The page of the report, from 1; for a table file, the row.")
MATCHED_TEXT = ("VARCHAR", "The words that the figure was read from.")
RATING = ("VARCHAR", "CNCERT's own rating, from best to worst: 优, 良, 中, 差, 危.")
SOURCE_NAME = ("VARCHAR NOT NULL", "The source's name in `sitcast.toml`; for an import, the file's name.")

SOURCES = table(
    "sources",
    "The sources that the home follows, and the imported files that give a series its last week.",
    source_name=SOURCE_NAME,
    kind=("VARCHAR NOT NULL", "`cncert`, `url`, `path`, `nvd`, `readings` or `import`."),
    address=("VARCHAR", "Where it is, without any part that could hold a key."),
    credit=("VARCHAR", "Who made the figures. Show it wherever you show them."),
    licence=("VARCHAR", "The terms on which they may be used."),
    grace_days=("INTEGER", "How many days after its end a week may arrive; null if it is never overdue."),
    fetched_at=("TIMESTAMP", "When a feed or a folder was last looked at, in UTC."),
    failure=("VARCHAR", "Why the last look failed, or its delivery was refused; null if it went well."),
)

DELIVERIES = table(
    "deliveries",
    "Every file that a source or an import brought. One with a `refusal` or `undone_at` is not used.",
    delivery_id=("INTEGER NOT NULL", "1 for the home's first delivery, and up from there."),
    source_name=SOURCE_NAME,
    is_import=("BOOLEAN NOT NULL", "True if it was given by hand, to `import` or `assess`."),
    number=("INTEGER NOT NULL", "Its place among the imports, or among its source's deliveries: see `undo`."),
    content=("VARCHAR NOT NULL", "`counts`, or `readings` of your own network."),
    address=ADDRESS,
    sha256=SHA256,
    file_name=("VARCHAR", "The name under which it is read."),
    received_at=("TIMESTAMP NOT NULL", "When it came, in UTC."),
    confirmed_at=("TIMESTAMP NOT NULL", "When its source was last seen to hold these bytes, in UTC."),
    keys=("VARCHAR", "The keys that it was read with, as JSON; null for an import of format 1."),
    location=("VARCHAR", "A digest of its source's `url` or `path`. It counts while that is unchanged."),
    first_day=("DATE", "The day of its first row."),
    last_day=("DATE", "The day of its last row."),
    row_count=("BIGINT", "How many rows it has."),
    index_definition=("VARCHAR", "The index that was given with an import, as JSON."),
    refusal=("VARCHAR", "Why it is not used; null if it passed its checks."),
    superseded_by=("INTEGER", "A later delivery that says all that this one adds."),
    undone_at=("TIMESTAMP", "When it was taken back, in UTC."),
    run_id=RUN_ID,
)

_CELL = {
    "indicator": INDICATOR,
    "value": ("DOUBLE", "The count; null where it is unknown."),
    "change_pct": ("DOUBLE", "The signed week-on-week percentage, if the file gave one."),
}

IMPORTED_CELLS = table(
    "imported_cells",
    "What the deliveries in force say of each week and series.",
    week_start=WEEK_START,
    **_CELL,
    address=ADDRESS,
    sha256=SHA256,
    page=PAGE,
    matched_text=("VARCHAR", "The cell as it was written, or which rows were counted."),
    source_name=("VARCHAR", SOURCE_NAME[1]),
    reason=("VARCHAR", "Why `value` is null, as a code."),
)

IMPORTED_RATINGS = table(
    "imported_ratings", "CNCERT's ratings from imported files.", week_start=WEEK_START, rating=RATING
)

RELATIONS = (SOURCES, DELIVERIES, IMPORTED_CELLS, IMPORTED_RATINGS)
