"""Lines and tables on standard output."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from flows.runtime.failures import printable
from flows.runtime.progress import console


def say(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def show_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> None:
    """The first `labels` columns are words; the rest are figures, and aligned right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, heading in enumerate(headings):
        table.add_column(heading, justify="left" if position < labels else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    say()
    say(title, "bold")
    console().print(table)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def figure(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None or value != value else format(value, form)
