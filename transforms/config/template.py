"""The file that `sitcast init` writes."""

import json
from collections.abc import Mapping
from importlib.resources import files
from string import Template

_CNCERT = '[sources.cncert]\npreset = "cncert"'


def first_file(follows_cncert: bool, main_index: tuple[str, Mapping[str, float]] | None) -> str:
    """The open feeds, after whatever the home follows already."""
    entry = _CNCERT if follows_cncert else "# " + _CNCERT.replace("\n", "\n# ")
    held_index = ""
    if main_index:
        name, weights = main_index
        lines = "".join(f"{_quoted(series)} = {weight!r}\n" for series, weight in weights.items())
        held_index = f"[indices.{_quoted(name)}.weights]\n{lines}\n"
    template = Template((files(__package__) / "template.toml").read_text("utf-8"))
    return template.substitute(cncert=f"# CNCERT's weekly reports.\n{entry}", held_index=held_index)


def _quoted(key: str) -> str:
    return json.dumps(key, ensure_ascii=False)
