"""The assessment of one's own network."""

from warehouse.schema.declare import Table, View

RELATIONS: tuple[Table | View, ...] = ()
