"""JSON and JSON lines as rows. A nested key is a column with dots in its name, as in `cve.published`."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any

from transforms import InputError
from transforms.tables.errors import MissingColumn
from transforms.tables.files import File
from transforms.tables.grid import (
    MAX_COLUMNS,
    Grid,
    Row,
    check_fits_whole,
    lines_of,
    too_many_cells,
    true_number,
)
from transforms.tables.headers import plain
from transforms.tables.keys import did_you_mean

LIST_SEPARATOR = ",\u2063"  # shows as a comma, but cannot be taken for one inside an item
MAX_NESTING = 20
KEYS_WITHIN_RECORDS = 10_000  # of JSON lines
_DECODER = json.JSONDecoder(parse_int=str, parse_float=true_number, parse_constant=str, strict=False)

Record = tuple[int, Any]


def is_json(start: str) -> bool:
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*([\[{\]]|$))', start))


def json_grid(file: File, start: str, place: str | None) -> Grid:
    if _is_json_lines(file.name, start):
        keys = _keys(file.name, islice(_lines(file), KEYS_WITHIN_RECORDS))
        return Grid(lambda: _rows(file.name, keys, _lines(file)), "line")
    check_fits_whole(file, ",")
    with file.text() as stream:
        records = _records_in(file.name, _parse(file.name, stream.read()), place)
    keys = _keys(file.name, enumerate(records))
    return Grid(lambda: _rows(file.name, keys, enumerate(records, start=1)), "record")


def _is_json_lines(name: str, start: str) -> bool:
    first, _, rest = start.strip().partition("\n")
    try:
        _DECODER.decode(first)
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError:
        return False
    return bool(rest)


def _parse(name: str, text: str, line: int | None = None) -> Any:
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise _too_deep(name) from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line or error.lineno} is not valid JSON ({error.msg}). It may be cut short."
        ) from error


def _too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {MAX_NESTING} levels.")


def _lines(file: File) -> Iterator[Record]:
    with file.text() as stream:
        for number, line in enumerate(lines_of(file.name, stream.readline), start=1):
            if not line.isspace():
                yield number, _parse(file.name, line, number)


def _records_in(name: str, document: Any, place: str | None) -> list[Any]:
    lists = dict(_lists_in(document))
    if place:
        if (found := next((lists[path] for path in lists if plain(path) == plain(place)), None)) is None:
            raise MissingColumn(f"{name} has no list of records at {place!r}.{did_you_mean(place, lists)}")
        return found
    if not isinstance(document, dict):
        return [document] if "" not in lists else document
    if "columns" in lists and "data" in lists:  # as pandas' `split` writes
        return [lists["columns"], *lists["data"]]
    tables = [path for path, found in lists.items() if found and isinstance(found[0], dict | list)]
    if len(tables) > 1:
        raise MissingColumn(f"{name} has lists at {', '.join(tables[:8])}. Name one with `records`.")
    if tables:
        return lists[tables[0]]
    if document and all(isinstance(column, dict | list) for column in document.values()):
        columns = (column.values() if isinstance(column, dict) else column for column in document.values())
        return [list(document), *map(list, zip_longest(*columns))]
    return [] if [] in lists.values() else [document]


def _lists_in(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list):
        yield ".".join(path), value
    elif isinstance(value, dict) and len(path) < MAX_NESTING:
        for key, inner in value.items():
            yield from _lists_in(inner, (*path, key))


def _keys(name: str, records: Iterable[Record]) -> list[str]:
    keys: dict[str, str] = {}
    for _, record in records:
        if isinstance(record, dict):
            keys.update(_flat(name, record))
            if len(keys) > MAX_COLUMNS:
                raise too_many_cells(name)
    return list(keys)


def _rows(name: str, keys: list[str], records: Iterable[Record]) -> Iterator[Row]:
    yield 0, keys
    for number, record in records:
        if isinstance(record, dict):
            flat = _flat(name, record)
            yield number, [flat.get(key, "") for key in keys]
        else:
            yield number, [_text(name, cell) for cell in (record if isinstance(record, list) else [record])]


def _flat(name: str, record: dict[str, Any], prefix: str = "", depth: int = 1) -> dict[str, str]:
    if depth > MAX_NESTING:
        raise _too_deep(name)
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(name, value, f"{prefix}{key}.", depth + 1)
        else:
            flat[prefix + key] = value if isinstance(value, str) else _text(name, value, depth)
    return flat


def _text(name: str, value: Any, depth: int = 1) -> str:
    if depth > MAX_NESTING:
        raise _too_deep(name)
    if isinstance(value, list):
        return LIST_SEPARATOR.join(_text(name, item, depth + 1) for item in value)
    return "" if value is None or isinstance(value, dict) else str(value)
