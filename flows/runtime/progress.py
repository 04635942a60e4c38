"""Progress and passing notes, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from flows.runtime.failures import printable

PIPE_WIDTH = 160  # a log or a pipe has no width, and a figure must not be cut short in it


def console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    return console


def note(text: str) -> None:
    console(stderr=True).print(printable(text), style="dim", soft_wrap=True)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of the steps done and in all. It shows only while it works, and in no log."""
    columns = (
        TextColumn("{task.description:<26}", markup=False),
        BarColumn(30),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    bar = Progress(*columns, console=console(stderr=True), refresh_per_second=4, transient=True)
    line = bar.add_task(title, total=None)

    def advance(done: int, total: int) -> None:
        if total and bar.console.is_terminal:
            bar.start()
            bar.update(line, completed=done, total=total)

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
