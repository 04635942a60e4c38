"""Whether the series that `sitcast.toml` names are the home's."""

from collections.abc import Collection
from difflib import get_close_matches

from transforms.config.file import Config, Mistake, advice
from transforms.config.sources import CNCERT, TableSource
from transforms.vocabulary import CNCERT_WEIGHTS

SLIP_OF_THE_PEN = 0.9  # this like a known name, and it is no new series


def check_names(
    config: Config, known: Collection[str], unread: Collection[TableSource], *, expecting_more: bool
) -> None:
    """`known` are the series that the home ever had. What the `unread` sources hold is yet to be seen.

    `expecting_more` is for before a fetch, which may bring a new column or category from any source.
    """
    renames = config.renames
    sure = [source.name for source in config.tables if source.surely_gives(source.name)]
    names = {renames.get(name, name) for name in (*known, *sure)}
    if CNCERT in config.sources:
        names |= CNCERT_WEIGHTS.keys()
    for key, name in config.named_series():
        if name in names:
            continue
        could_be_new = expecting_more and not get_close_matches(name, names, cutoff=SLIP_OF_THE_PEN)
        spellings = [name, *(old for old in renames if renames[old] == name)]
        hopes = config.tables if could_be_new else unread
        if not any(source.may_give(each) for source in hopes for each in spellings):
            raise Mistake(key, f"No source gives a series {name}. {advice(name, sorted(names))}".strip())
