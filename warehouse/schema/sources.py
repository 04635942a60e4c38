"""What the sources say, before it is judged."""

from warehouse.schema.declare import INDICATOR, WEEK_START, table

ADDRESS = ("VARCHAR", "Where the source came from: its URL, or the name of a saved file.")
SHA256 = ("VARCHAR", "The SHA-256 of the source's bytes, under which the home keeps them.")
PAGE = ("INTEGER", "The page of the report, from 1; for a table file, the row.")
MATCHED_TEXT = ("VARCHAR", "The words that the figure was read from.")
RATING = ("VARCHAR", "CNCERT's own rating, from best to worst: 优, 良, 中, 差, 危.")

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

RELATIONS = (IMPORTED_CELLS, IMPORTED_RATINGS)
