"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

HomeOption = Annotated[
    Path | None,
    typer.Option(
        "--home", metavar="DIR", help="The folder of all state. [default: SITCAST_HOME, or your data folder]"
    ),
]
SiteOption = Annotated[
    str | None,
    typer.Option(
        "--site", metavar="URL", help="The root of CNCERT's site. [default: SITCAST_SITE, or its own]"
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="The text's encoding, if not UTF-8, UTF-16, GBK or Windows-1252."
    ),
]
IndexOption = Annotated[
    Path | None,
    typer.Option(
        "--index", metavar="FILE.toml", exists=True, dir_okay=False, help="An index: a name and [weights]."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def known_models(names: list[str] | None) -> list[str] | None:
    from models.forecasters.registry import MODEL_NAMES

    for name in names or ():
        if name not in MODEL_NAMES:
            raise typer.BadParameter(f"there is no model {name!r}. Choose from {', '.join(MODEL_NAMES)}.")
    return names


def writable_file(path: Path | None) -> Path | None:
    """Fails before the work, not after it."""
    if path and (path.is_dir() or not path.absolute().parent.is_dir()):
        raise typer.BadParameter(f"{path} is a folder, or is in a folder that does not exist.")
    return path
