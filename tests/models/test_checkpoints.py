from dataclasses import dataclass

import numpy as np
import pytest

from models import ModelError
from models.forecasters.checkpoints import KEPT_PER_MODEL, trained_weights
from models.forecasters.recursion import weeks_before_this_year
from tests.models.simulated_panels import noisy_counts, panel_from

COUNTS = noisy_counts(weeks=130)


@dataclass(frozen=True)
class Summer:
    name: str = "summer"
    seed: int = 0

    def source_weeks(self, panel):
        return weeks_before_this_year(panel)

    def train(self, source, progress):
        return {"total": np.array(np.nansum(source.values)), "columns": source.values.T}


def trains(folder, values=COUNTS, seed=0):
    weights, trained_now = trained_weights(Summer(seed=seed), panel_from(values), folder)
    np.testing.assert_array_equal(weights["columns"], values[:, : len(weights["columns"])].T)
    return trained_now


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_new_weeks_of_this_year_do_not_retrain_but_a_new_year_does(tmp_path):
    assert trains(tmp_path, COUNTS[:, :100])
    assert not trains(tmp_path, COUNTS[:, :103])
    assert trains(tmp_path, COUNTS[:, :104])


def test_a_series_that_began_this_year_does_not_retrain(tmp_path):
    trains(tmp_path)
    newcomer = np.where(np.arange(130) > 120, 5.0, np.nan)
    assert not trained_weights(Summer(), panel_from(np.vstack([COUNTS, newcomer])), tmp_path)[1]


def test_a_corrected_count_or_another_setting_retrains_and_leaves_one_file(tmp_path):
    corrected = COUNTS.copy()
    corrected[0, 3] += 1
    assert trains(tmp_path) and trains(tmp_path, corrected) and trains(tmp_path, corrected, seed=1)
    assert len(files_in(tmp_path)) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-9] + b"\x01" * 9, lambda data: b"{" * 99],
    ids=["empty", "cut", "overwritten", "junk"],
)
def test_a_damaged_checkpoint_is_replaced(tmp_path, damage):
    trains(tmp_path)
    (path,) = files_in(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    assert trains(tmp_path)
    assert not trains(tmp_path)


def test_old_years_go_first(tmp_path):
    values = noisy_counts(series=1, weeks=53 * (KEPT_PER_MODEL + 3))
    for weeks in range(53, values.shape[1] + 1, 53):
        trains(tmp_path, values[:, :weeks])
    assert len(files_in(tmp_path)) == KEPT_PER_MODEL
    assert not trains(tmp_path, values)


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match="Cannot keep a checkpoint in"):
        trains(tmp_path / "file")
