"""What a home follows: its series and indices."""

from warehouse.schema.declare import INDICATOR, table

INDEX_WEIGHTS = table(
    "index_weights",
    "The indicators of the index and their weights.",
    indicator=INDICATOR,
    weight=("DOUBLE NOT NULL", "The indicator's weight when the basket is whole."),
)


RELATIONS = (INDEX_WEIGHTS,)
