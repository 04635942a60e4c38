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
        database.execute("UPDATE home SET origin = 'sample', index_name = '<b>&'")
    result = sitcast("reproduce", "--steps", 2, "--plot", tmp_path / "plot.svg")
    assert result.code == 0, result.err
    assert SIMULATED_NOTICE in result.out
    assert "0.004078" not in result.out
    labels = "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert SIMULATED_NOTICE in labels
    assert "<b>&" in labels
    assert [row[:2] for row in maes(filled)] == [
        (model, f"paper-steps-{year}") for model in ("maml-bigru", "naive") for year in (2021, 2022)
    ]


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
        (["--steps", 5, "--seeds", 2], "goes without --seeds"),
        (["--plot", "plot.png"], "must end in .svg"),
    ],
)
def test_a_bad_option_is_named(sitcast, options, cause):
    result = sitcast("reproduce", *options)
    assert result.code == 2
    assert cause in result.err
