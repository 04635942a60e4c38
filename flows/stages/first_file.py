"""`init`: a home's first sitcast.toml, which goes on following whatever the home follows already."""

from pathlib import Path

from flows import FlowError
from flows.runtime.home import Home
from flows.stages.origin import check_origin
from transforms.config.template import first_file
from transforms.vocabulary import INDEX_TARGET
from warehouse.queries.catalogue import index_definitions
from warehouse.queries.sources import origin_of


def write_first_file(home: Home) -> Path:
    if home.settings_file.exists():
        raise FlowError(f"{home.settings_file} exists, and is left as it is. Edit it, or move it away first.")
    origin, main_index = None, None
    if home.store.newest:
        with home.store.reading() as database:
            check_origin(database, "imported")
            origin, main_index = origin_of(database), index_definitions(database).get(INDEX_TARGET)
    home.create()
    home.settings_file.write_text(first_file(origin == "cncert", main_index), "utf-8")
    return home.settings_file
