"""Failures in words: the cause, and never a traceback."""

from flows import FlowError
from models import ModelError
from scrapers import ScrapeError
from transforms import InputError
from warehouse import WarehouseError

EXPLAINED = (FlowError, ModelError, ScrapeError, InputError, WarehouseError)


def cause_of(error: BaseException) -> str:
    if isinstance(error, EXPLAINED):
        return printable(str(error))
    if isinstance(error, OSError) and error.strerror:
        return printable(f"{error.strerror}: {error.filename}" if error.filename else error.strerror)
    if not isinstance(error, Exception):  # Ctrl-C, or a signal to stop
        return "Interrupted."
    return printable(f"Unexpected {type(error).__name__}: {error}\nSITCAST_DEBUG=1 shows where it happened.")


def printable(text: str) -> str:
    """Text from a report or a file must not drive the terminal."""
    return "".join(c if c == "\n" or c.isprintable() else " " for c in text)
