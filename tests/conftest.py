import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real series and report-shaped files, which the project does not carry."""
    folder = Path(os.environ.get("SITCAST_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("set SITCAST_SHARED to the folder of reference data")
    return folder
