import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from transforms.vocabulary import CNCERT_WEIGHTS
from warehouse import SIMULATED_NOTICE


def write_counts(path, first):
    weeks = pd.date_range(first, "2022-12-19", freq="7D", name="week_start")
    counts = np.random.default_rng(0).integers(400, 900, (len(weeks), len(CNCERT_WEIGHTS)))
    pd.DataFrame(counts, weeks, list(CNCERT_WEIGHTS)).to_csv(path)
    return path


@pytest.fixture(scope="module")
def imported(sitcast_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    assert sitcast_in(folder / "home", "import", write_counts(folder / "counts.csv", "2018-01-01")).code == 0
    return folder / "home"


@pytest.fixture
def filled(imported, home):
    shutil.copytree(imported, home.folder, symlinks=True)
    return home


def maes(home):
    with home.store.reading() as database:
        rows = database.rows("FROM metrics WHERE metric = 'mae' AND target = 'sa_paper' ORDER BY ALL")
    return [(row["model_id"], row["protocol"], row["value"]) for row in rows]


def test_cncerts_index_is_set_beside_the_paper_and_a_repeat_changes_no_score(sitcast, filled):
    result = sitcast("reproduce", "--model", "bp", "--seeds", 2)
    assert result.code == 0, result.err
    stored = maes(filled)
    protocols = ["paper-2021", "paper-2022", "paper-fold-2020", "paper-fold-2021", "paper-fold-2022"]
    assert [row[:2] for row in stored] == [(model, each) for model in ("bp", "naive") for each in protocols]
    with filled.store.reading() as database:
        variance = database.value("SELECT var_pop(sa_paper) FROM situation WHERE year = 2022 AND issue > 36")
    for text in (
        "Trained on 2018-2019",
        "0.0333",
        "0.004078",
        f"{variance:.6f}",
        *(f"{row[2]:.4f}" for row in stored),
    ):
        assert text in result.out
    labels = list(ElementTree.parse(filled.folder / "reproduce.svg").getroot().itertext())
    assert {"bp, 2021", "bp, 2022"} <= set(labels)
    assert sitcast("reproduce", "--model", "bp", "--seeds", 2).out == result.out
    assert maes(filled) == stored


def test_a_simulated_home_says_so_and_is_not_set_beside_the_paper(sitcast, filled, tmp_path):
    with filled.store.writing() as database:
        database.execute("UPDATE home SET origin = 'sample'")
        database.execute(
            "UPDATE indices SET index_name = '<b>&'; UPDATE index_members SET index_name = '<b>&'"
        )
    result = sitcast("reproduce", "--steps", 2, "--plot", tmp_path / "plot.svg")
    assert result.code == 0, result.err
    assert SIMULATED_NOTICE in result.out
    assert "0.004078" not in result.out
    labels = "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert SIMULATED_NOTICE in labels
    assert "<b>&" in labels
    assert [row[:2] for row in maes(filled)] == [
        (model, f"paper-steps=2-{year}") for model in ("maml-bigru", "naive") for year in (2021, 2022)
    ]


def test_a_sweep_writes_its_folder_and_its_experiment_file_gives_the_same_bytes(sitcast, filled, tmp_path):
    def contents(folder):
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}

    (tmp_path / "sweep.toml").write_text('models = ["maml-bp"]\nwindow = [3, 8]\nhidden = 4\nseeds = 5\n')
    first, again = tmp_path / "first", tmp_path / "again"
    result = sitcast(
        "reproduce", tmp_path / "sweep.toml", "--steps", 3, "--seeds", 2, "--folds", 1, "--out", first
    )
    assert result.code == 0, result.err
    assert sitcast("reproduce", first / "experiment.toml", "--out", again).code == 0
    assert contents(first) == contents(again)
    assert {"sweep.tex", "sweep.pdf", "window=8/table8.tex", "window=3/figure9.pdf"} <= contents(first).keys()

    made, scores = pd.read_csv(first / "predictions.csv"), pd.read_csv(first / "scores.csv")
    keys = ["window", "model", "seed", "year"]
    errors = made.assign(mae=(made.predicted - made.actual).abs()).groupby(keys).mae.mean()
    pd.testing.assert_series_equal(errors, scores.set_index(keys).mae.sort_index())
    mae = errors[8, "maml-bp", :, 2022].mean()
    assert f"maml-bp & ${mae:.4f}$" in (first / "window=8/table7.tex").read_text()
    assert ("maml-bp", "paper-window=8-hidden=4-steps=3-2022", pytest.approx(mae)) in maes(filled)
    assert json.loads((first / "settings.json").read_text())["versions"]["torch"]

    before = maes(filled)
    (first / "notes.txt").write_text("mine")
    assert sitcast("reproduce", "--model", "bp", "--set", "hidden=4", "--steps", 2, "--out", first).code == 0
    assert set(before) < set(maes(filled))
    assert {"notes.txt", "table6.tex"} <= contents(first).keys()
    assert not list(first.glob("window=*")) + list(first.glob("sweep.*"))


def test_too_little_history_says_how_much_is_needed(sitcast, tmp_path):
    sitcast("import", write_counts(tmp_path / "counts.csv", "2021-01-04"))
    result = sitcast("reproduce")
    assert result.code == 1
    assert "needs 4 whole years" in result.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "elman"], "choose from the paper's models"),
        (["--model", "naive"], "Naive is always scored"),
        (["--steps", 0], "--steps"),
        (["--set", "window"], "as window=8"),
        (["--plot", "plot.png"], "must end in .svg"),
    ],
)
def test_a_bad_option_is_named(sitcast, options, cause):
    result = sitcast("reproduce", *options)
    assert result.code == 2
    assert cause in result.err
