"""What a home follows: its series and indices."""

from warehouse.schema.declare import INDICATOR, table, view

INDEX_NAME = ("VARCHAR NOT NULL", "The index, as `sitcast.toml` or its index file names it.")

SERIES = table(
    "series",
    "Every series, with its source and the settings that `sitcast.toml` gives it.",
    indicator=INDICATOR,
    source_name=("VARCHAR NOT NULL", "The source that gives it."),
    label=("VARCHAR", "Your own label for it; null if you gave none."),
    country=("VARCHAR", "The country whose holidays it keeps, as two letters; null if you gave none."),
    was=("VARCHAR[]", "Its earlier names."),
)

INDICES = table(
    "indices",
    "The home's indices. The main one is that of `situation`.",
    index_name=INDEX_NAME,
    target=("VARCHAR NOT NULL", "Its name among forecasts: `sa` for the main index, else `sa:NAME`."),
)

INDEX_MEMBERS = table(
    "index_members",
    "The series of each index, and their weights.",
    index_name=INDEX_NAME,
    indicator=INDICATOR,
    weight=("DOUBLE NOT NULL", "The series' weight when every member is known. An index's sum to 1."),
)

INDEX_WEIGHTS = view(
    "index_weights",
    "The indicators of the main index and their weights.",
    """
    SELECT indicator, weight FROM index_members m JOIN indices USING (index_name)
    WHERE target = 'sa' ORDER BY m.rowid
    """,
    INDEX_MEMBERS,
)

# No column inside may be called `target`, or it would shadow a caller's.
BASIS_MACRO = """
CREATE OR REPLACE MACRO index_basis(wanted) AS (
    SELECT basis FROM (
        SELECT indices.target AS index_target,
               md5(string_agg(printf('%s=%.9f', indicator, weight), ',' ORDER BY indicator)) AS basis
        FROM indices JOIN index_members USING (index_name) GROUP BY ALL
    ) WHERE index_target = wanted
)
"""

RELATIONS = (SERIES, INDICES, INDEX_MEMBERS, INDEX_WEIGHTS)
MACROS = (BASIS_MACRO,)
