from dataclasses import dataclass

import numpy as np
import pytest

from models import ModelError
from models.evaluation.backtest import forecast_from, latest_origins
from models.forecasters.checkpoints import KEPT_PER_MODEL, drop_inexact
from models.forecasters.interface import Forecast
from models.forecasters.origins import weeks_before_this_year
from models.nn import weight_files
from tests.models.simulated_panels import noisy_counts, panel_from

COUNTS = noisy_counts(weeks=130)


@dataclass(frozen=True)
class Summer:
    name: str = "summer"
    seed: int = 0

    def source_weeks(self, panel):
        return weeks_before_this_year(panel)

    def train(self, source, progress):
        return {"total": np.array(np.nansum(source.values)), "columns": np.nan_to_num(source.values).T}

    def predict(self, weights, panel, origins):
        assert weights.keys() == {"total", "columns"} and weights["columns"].sum() == pytest.approx(
            weights["total"]
        )
        forecast = Forecast.blank("s0", np.array([0]))
        forecast.weekly[:] = weights["total"]
        return forecast


def outcome_of(folder, values=COUNTS, seed=0):
    panel = panel_from(values)
    return forecast_from(Summer(seed=seed), panel, latest_origins(panel), folder)


def trains(folder, values=COUNTS, seed=0):
    return outcome_of(folder, values, seed).trained


def revised(by, values=COUNTS, weeks=3):
    values = values.copy()
    values[0, weeks] += by
    return values


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_new_weeks_of_this_year_do_not_retrain_but_a_new_year_does(tmp_path):
    assert trains(tmp_path, COUNTS[:, :100])
    assert not trains(tmp_path, COUNTS[:, :103])
    assert trains(tmp_path, COUNTS[:, :104])


def test_a_series_that_began_this_year_does_not_retrain(tmp_path):
    trains(tmp_path)
    newcomer = np.where(np.arange(130) > 120, 5.0, np.nan)
    assert not trains(tmp_path, np.vstack([COUNTS, newcomer]))


@pytest.mark.parametrize(("values", "by"), [(COUNTS, 30), (COUNTS // 300, 2)], ids=["large", "small counts"])
def test_a_small_revision_does_not_retrain(tmp_path, values, by):
    assert trains(tmp_path, values) and not trains(tmp_path, revised(by, values))


def test_small_revisions_cannot_creep_or_add_up(tmp_path):
    assert [trains(tmp_path, revised(by)) for by in (0, 50, 100)] == [True, False, True]
    assert trains(tmp_path, revised(40, revised(100), weeks=slice(None)))


@pytest.mark.parametrize("mistake", [revised(4000), revised(np.nan), COUNTS * 1.05])
def test_a_mistake_taken_back_leaves_a_clean_homes_forecasts(tmp_path, mistake):
    clean = outcome_of(None).forecasts
    assert not outcome_of(tmp_path, mistake).forecasts.equals(clean)
    assert outcome_of(tmp_path).forecasts.equals(clean)


def test_a_slight_mistake_that_was_learnt_can_be_dropped_and_what_is_exact_stays(tmp_path):
    trains(tmp_path, revised(1))
    drop_inexact(tmp_path, panel_from(COUNTS))
    assert outcome_of(tmp_path).forecasts.equals(outcome_of(None).forecasts)
    drop_inexact(tmp_path, panel_from(revised(500, weeks=120)))
    assert not trains(tmp_path)


def test_only_a_models_own_code_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(weight_files, "_ROOT", tmp_path)
    (tmp_path / "models" / "nn").mkdir(parents=True)
    texts = {
        "own": "from models.nn import used",
        "nn/used": "from models.nn.deep import A",
        "nn/deep": "",
        "other": "",
    }

    def digest_with(changed):
        for name, text in texts.items():
            (tmp_path / "models" / f"{name}.py").write_text(text + "\n" * (name == changed))
        return weight_files.code_digest.__wrapped__(tmp_path / "models" / "own.py")

    assert {name for name in texts if digest_with(name) != digest_with(None)} == {"own", "nn/used", "nn/deep"}


def test_a_corrected_count_or_another_setting_retrains_and_leaves_one_file(tmp_path):
    corrected = revised(1000)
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
