import os
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from flows.cli import app as cli
from flows.runtime.home import Home
from flows.runtime.prefect_server import prefect_server

PREFECT_STACK = pytest.StashKey()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real series and report-shaped files, which the project does not carry."""
    folder = Path(os.environ.get("SITCAST_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("set SITCAST_SHARED to the folder of reference data")
    return folder


def pytest_addoption(parser):
    parser.addoption(
        "--replay-weeks", type=int, default=8, help="Weekly runs to replay; the full form is 52."
    )
    parser.addoption("--histories", type=int, default=0, help="Long random histories of mistakes to try.")


def pytest_configure(config):
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "SITCAST_"))]:
        if name != "SITCAST_SHARED":
            del os.environ[name]
    stack = ExitStack()
    config.add_cleanup(stack.close)
    folder = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
    # No test may fall back on the user's home, or on CNCERT's site.
    os.environ.update(SITCAST_HOME=str(folder / "unused"), SITCAST_SITE="http://127.0.0.1:9")
    config.stash[PREFECT_STACK] = stack, folder


@pytest.fixture(scope="session")
def prefect_api(pytestconfig):
    """A real Prefect server on loopback. Import Prefect and its flows only after asking for this."""
    stack, folder = pytestconfig.stash[PREFECT_STACK]
    stack.enter_context(prefect_server(Home(folder)))
    import prefect.main  # noqa: F401 (it reads the address now, once)

    return os.environ.pop("PREFECT_API_URL")  # left set, it would make a Prefect flow of every command


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture(scope="session")
def sitcast_in(request):
    """Runs a command in this process, in the given home."""

    def run(home, *arguments):
        out, err = StringIO(), StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.MonkeyPatch.context() as patch:
            if arguments[0] in ("run", "backfill", "demo") or "SITCAST_DASK_ADDRESS" in os.environ:
                patch.setenv("PREFECT_API_URL", request.getfixturevalue("prefect_api"))
            code = cli.run([*map(str, arguments), "--home", str(home)])
        return Result(code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def sitcast(sitcast_in, home):
    """`sitcast("import", path)` runs that command in the test's `home`."""
    return partial(sitcast_in, home.folder)
