"""The assessment of one's own network."""

from warehouse.schema.declare import Table, View, view

RELATIONS: tuple[Table | View, ...] = (
    view("latest_assessment", "The newest assessment.", "SELECT NULL AS level LIMIT 0", level="Its level."),
)
