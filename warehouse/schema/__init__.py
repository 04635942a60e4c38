"""Every table, view and macro of the warehouse. Each module here declares its own, and is found by itself."""

from importlib import import_module
from pkgutil import iter_modules

from warehouse.schema.declare import Table, View

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]

RELATIONS: list[Table | View] = [each for module in _MODULES for each in getattr(module, "RELATIONS", ())]
MACROS: list[str] = [each for module in _MODULES for each in getattr(module, "MACROS", ())]
TABLES = {relation.name: relation for relation in RELATIONS if isinstance(relation, Table)}
VIEWS = {relation.name: relation for relation in RELATIONS if isinstance(relation, View)}
