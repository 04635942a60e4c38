"""The `sitcast` command."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules

import typer

from flows.cli import commands
from flows.cli.options import HomeOption

INTERRUPTED = 130

app = typer.Typer(
    help="CNCERT's weekly threat counts as a traceable security-situation index, with forecasts.",
    epilog="Start with `sitcast demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"terminal_width": 100, "max_content_width": 100},
)
for module in iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").commands)


@app.callback()
def options(home: HomeOption = None) -> None:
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

        print(f"Error: {cause_of(error)}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    return 1


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The libraries make millions of objects as they load, and none of it is garbage.
    gc.set_threshold(200_000, 20, 20)
    code = run(sys.argv[1:])
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    gc.freeze()  # nor is it worth a last collection at exit
    sys.exit(code)
