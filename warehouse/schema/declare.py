"""One declaration gives a relation's SQL, its comments and its page of the data dictionary."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class Table:
    name: str
    comment: str
    columns: tuple[Column, ...]

    @property
    def comments(self) -> dict[str, str]:
        return {column.name: column.comment for column in self.columns}

    def create_sql(self) -> str:
        columns = ", ".join(f'"{column.name}" {column.type}' for column in self.columns)
        return f"CREATE TABLE {self.name} ({columns})"


@dataclass(frozen=True)
class View:
    """A column takes its comment from `comments`, or else from the first of `sources` that has its name."""

    name: str
    comment: str
    query: str
    sources: tuple["Table | View", ...] = ()
    own_comments: tuple[tuple[str, str], ...] = ()

    @property
    def comments(self) -> dict[str, str]:
        inherited = {
            name: text for source in reversed(self.sources) for name, text in source.comments.items()
        }
        return inherited | dict(self.own_comments)


def table(name: str, comment: str, /, **columns: tuple[str, str]) -> Table:
    """Each keyword is a column: `week_start=("DATE", "The week's Monday.")`."""
    return Table(name, comment, tuple(Column(column, *rest) for column, rest in columns.items()))


def view(name: str, comment: str, query: str, /, *sources: Table | View, **comments: str) -> View:
    return View(name, comment, query, sources, tuple(comments.items()))


WEEK_START = ("DATE NOT NULL", "The Monday that starts the week.")
INDICATOR = ("VARCHAR NOT NULL", "The indicator, or the series of an imported file.")
RUN_ID = ("VARCHAR NOT NULL", "The run that wrote this row; see `runs`.")
