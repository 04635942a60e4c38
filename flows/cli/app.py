"""The `sitcast` command."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from flows.cli import commands
from flows.cli.options import HomeOption

INTERRUPTED = 130

app = typer.Typer(
    help="Weekly threat counts, from CNCERT, open feeds or your own exports, as a traceable index with "
    "forecasts and alerts.",
    epilog="Start with `sitcast demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"terminal_width": 100, "max_content_width": 100},
)
# `--help` lists these first, in the order in which a newcomer needs them.
LEADING = ("collect", "imports", "forecast", "health", "report", "query", "serve")
for name in dict.fromkeys([*LEADING, *(module.name for module in iter_modules(commands.__path__))]):
    app.add_typer(import_module(f"{commands.__name__}.{name}").commands)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"sitcast {version('sitcast')}")
        raise typer.Exit


@app.callback()
def options(
    home: HomeOption = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if home:
        os.environ["SITCAST_HOME"] = str(home)


def run(arguments: list[str]) -> int:
    """Runs a command and returns its exit code."""
    try:
        app(arguments, prog_name="sitcast")
    except SystemExit as exit_:
        if exit_.code == INTERRUPTED:
            print("Interrupted. All that was stored is kept.", file=sys.stderr)
        return int(exit_.code or 0)
    except Exception as error:
        if os.environ.get("SITCAST_DEBUG"):
            raise
        from flows.runtime.failures import cause_of

        if partly_done := getattr(error, "run", None):
            from flows.views.run import print_run

            print_run(partly_done)
        print(f"Error: {cause_of(error)}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    return 1


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Error: sitcast needs symbolic links and POSIX file locks. On Windows, run it in WSL.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The libraries make millions of objects as they load, and none of it is garbage.
    gc.set_threshold(200_000, 20, 20)
    code = run(sys.argv[1:])
    # All is written by now. Taking the libraries apart again would add a tenth to a command's time.
    atexit._run_exitfuncs()
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    os._exit(code)
