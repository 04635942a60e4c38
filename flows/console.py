"""Results go to standard output; progress and notes go to standard error."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from flows.failures import printable

PIPE_WIDTH = 160  # a log or a pipe has no width, and a figure must not be cut short in it


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    return console


def say(text: str = "", style: str | None = None) -> None:
    _console().print(printable(text), style=style, soft_wrap=True)


def note(text: str) -> None:
    _console(stderr=True).print(printable(text), style="dim", soft_wrap=True)


def show_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> None:
    """The first `labels` columns are words; the rest are figures, and aligned right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, heading in enumerate(headings):
        table.add_column(heading, justify="left" if position < labels else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    say()
    say(title, "bold")
    _console().print(table)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def figure(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None or value != value else format(value, form)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of the steps done and the steps in all. Nothing shows unless it is called."""
    columns = (
        TextColumn("{task.description:<26}", markup=False),
        BarColumn(30),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    bar = Progress(*columns, console=_console(stderr=True), refresh_per_second=4)
    line = bar.add_task(title, total=None)

    def advance(done: int, total: int) -> None:
        if total:
            bar.start()
            bar.update(line, completed=done, total=total)

    try:
        yield advance
        bar.update(line, total=bar.tasks[0].completed)  # early stopping ends short of the most steps
    finally:
        if bar.live.is_started:
            bar.stop()
