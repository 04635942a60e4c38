"""Every table, view and macro of the warehouse."""

from warehouse.schema import answers, counts, forecasts, index, network, operations, sources
from warehouse.schema.declare import Table, View

RELATIONS: tuple[Table | View, ...] = (
    *counts.RELATIONS,
    *index.RELATIONS,
    *forecasts.RELATIONS,
    *sources.RELATIONS,
    *operations.RELATIONS,
    *network.RELATIONS,
    *answers.RELATIONS,
)
TABLES = {relation.name: relation for relation in RELATIONS if isinstance(relation, Table)}
VIEWS = {relation.name: relation for relation in RELATIONS if isinstance(relation, View)}
MACROS = (counts.AS_OF_MACRO, answers.TODAY_MACRO, answers.STATUS_MACRO)
