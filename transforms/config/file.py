"""Reads `sitcast.toml`. A mistake gets its key, its cause and the nearest right name."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from transforms import InputError
from transforms.config.entries import Entry, IndexEntry, SeriesEntry
from transforms.config.sources import CNCERT, KINDS, Source, TableSource
from transforms.tables.index_file import read_toml
from transforms.tables.keys import nearest
from transforms.tables.series import series_name
from transforms.vocabulary import CNCERT_WEIGHTS, is_index

Kind = TypeVar("Kind", bound=Entry)

PRESETS: dict[str, dict[str, Any]] = tomllib.loads((files(__package__) / "presets.toml").read_text("utf-8"))
SECTIONS = ("sources", "series", "indices")
_SET_HERE = ("name", "is_public")  # fields that are no keys
_TELLS_THE_KIND = ("url", "path", "readings")
_MOST_CHOICES_SHOWN = 30


class Mistake(InputError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(key, cause)

    def __str__(self) -> str:
        return "sitcast.toml, {}: {} Nothing was changed.".format(*self.args)


@dataclass(frozen=True)
class Config:
    exists: bool = False
    sources: dict[str, Source] = field(default_factory=dict)
    series: dict[str, SeriesEntry] = field(default_factory=dict)
    indices: dict[str, dict[str, float]] = field(default_factory=dict)  # the main one first

    @property
    def tables(self) -> list[TableSource]:
        return [source for source in self.sources.values() if isinstance(source, TableSource)]

    @property
    def renames(self) -> dict[str, str]:
        return {old: name for name, entry in self.series.items() for old in entry.was}

    def named_series(self) -> Iterator[tuple[str, str]]:
        """Each key that names a series, and that series' name of today."""
        renames = self.renames
        for name in self.series:
            yield f"series.{name}", name
        for index, weights in self.indices.items():
            yield from ((f"indices.{index}.weights.{name}", renames.get(name, name)) for name in weights)


def read_config(path: Path) -> Config:
    if not path.exists():
        return Config()
    document = read_toml(path)
    for key in document.keys() - SECTIONS:
        raise Mistake(key, f"There is no such section. {advice(key, SECTIONS)}")
    sources = [_source(name, keys) for name, keys in _entries(document, "sources")]
    series = [
        (name, _built(SeriesEntry, f"series.{name}", keys)) for name, keys in _entries(document, "series")
    ]
    config = Config(
        True,
        _by_series_name("sources", ((source.name, source) for source in sources)),
        _by_series_name("series", series),
        {
            name: _built(IndexEntry, f"indices.{name}", keys).weights
            for name, keys in _entries(document, "indices")
        },
    )
    _check_renames(config)
    return config


def preset(name: str) -> Source:
    return _source(name, {"preset": name})


def advice(word: str, choices: Collection[str]) -> str:
    if near := nearest(word, choices):
        return f"Did you mean {near}?"
    if 0 < len(choices) <= _MOST_CHOICES_SHOWN:
        return f"Choose from {', '.join(choices)}."
    return ""


def _entries(document: Mapping[str, Any], section: str) -> Iterator[tuple[str, dict[str, Any]]]:
    entries = document.get(section, {})
    if not isinstance(entries, dict):
        raise Mistake(section, f"Each entry needs a heading of its own, such as [{section}.NAME].")
    for name, keys in entries.items():
        if not isinstance(keys, dict):
            raise Mistake(f"{section}.{name}", f"It must stand under a heading such as [{section}.NAME].")
        yield name, keys


def _source(written_name: str, own: dict[str, Any]) -> Source:
    at, name, own = f"sources.{written_name}", series_name(written_name), dict(own)
    if not re.fullmatch(r"[\w-]+", name) or is_index(name):
        raise Mistake(at, "A source's name is made of letters, digits and _, and is not `sa`. Rename it.")
    chosen = own.pop("preset", None)
    if chosen is not None and str(chosen) not in PRESETS:
        raise Mistake(f"{at}.preset", f"There is no preset {chosen!r}. {advice(str(chosen), PRESETS)}")
    shipped = PRESETS.get(chosen, {})
    if "path" in own:  # a saved copy of a preset's feed
        shipped = {key: value for key, value in shipped.items() if key in KINDS["path"].model_fields}
    left_out = ("kind", "values") if "by" in own else ("kind",)
    keys = {key: value for key, value in shipped.items() if key not in left_out} | own
    kind = KINDS[shipped.get("kind") or _kind_of(at, keys)]
    if (name == CNCERT) != (kind.kind == CNCERT):
        raise Mistake(at, 'The name cncert and preset = "cncert" go together, and with no other.')
    is_public = {"is_public": True} if "url" in shipped and "url" not in own else {}
    return _built(kind, at, keys, name=name, **is_public)


def _kind_of(at: str, keys: Mapping[str, Any]) -> str:
    given = [key for key in _TELLS_THE_KIND if key in keys]
    if len(given) == 1:
        return given[0]
    if given:
        raise Mistake(at, f"It has both {given[0]} and {given[1]}. Keep one.")
    for key in keys:
        if near := nearest(key, [*_TELLS_THE_KIND, "preset"]):
            raise Mistake(f"{at}.{key}", f"There is no such key. Did you mean {near}?")
    raise Mistake(at, "It needs a preset, a url, a path or readings.")


def _built(kind: type[Kind], at: str, keys: Mapping[str, Any], **set_here: Any) -> Kind:
    known = [key for key in kind.model_fields if key not in _SET_HERE]
    for key in keys:
        if key not in known:
            choices = known + ["preset"] * issubclass(kind, Source)
            raise Mistake(f"{at}.{key}", f"There is no such key. {advice(key, choices)}")
    try:
        return kind(**keys, **set_here)
    except ValidationError as error:
        raise Mistake(*explain(error, at)) from None


def explain(error: ValidationError, at: str = "") -> tuple[str, str]:
    """The key and the cause of the first fault."""
    fault = error.errors()[0]
    key = ".".join(str(part) for part in (at, *fault["loc"]) if part != "")
    if fault["type"] == "missing":
        return key, "It is missing."
    if fault["type"] == "literal_error":
        given, choices = str(fault["input"]), re.findall(r"'([^']*)'", fault["ctx"]["expected"])
        return key, f"It cannot be {given!r}. {advice(given, choices)}"
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    return key, cause if cause.endswith((".", "?")) else f"{cause}."


def _by_series_name(section: str, entries: Iterable[tuple[str, Kind]]) -> dict[str, Kind]:
    found: dict[str, Kind] = {}
    for name, entry in entries:
        if found.setdefault(series_name(name), entry) is not entry:
            raise Mistake(f"{section}.{name}", "It is there twice, as names ignore letter case. Keep one.")
    return found


def _check_renames(config: Config) -> None:
    renames = config.renames
    for name, entry in config.series.items():
        at = f"series.{name}.was"
        if entry.was and is_index(name):
            raise Mistake(at, f"{name} is the index's name. Choose another.")
        for old in entry.was:
            if old in CNCERT_WEIGHTS:
                raise Mistake(at, f"CNCERT's series keep their names. Give {old} a label instead.")
            if old in config.series:
                raise Mistake(at, f"{old} has an entry of its own. Keep one of the two.")
            if renames[old] != name:
                raise Mistake(at, f"{old} is also an earlier name of {renames[old]}. Keep one.")
