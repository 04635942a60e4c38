import numpy as np
import pytest

from transforms import InputError
from transforms.tables.corrections import read_corrections
from transforms.tables.index_file import read_index

HEADER = "year,issue,indicator,count,percentage,reason\n"


def written(folder, text):
    (folder / "file").write_text(text, encoding="utf-8")
    return folder / "file"


def test_corrections_give_a_count_a_percentage_or_nothing(tmp_path):
    rows = "2023,1,感染主机,18.4万,,misprint\n2023,2,phishing_pages,,-12.5,press\n"
    rows += "2023,3,phishing_pages,Unknown,,monthly\n"
    lines = read_corrections(written(tmp_path, HEADER + rows))
    assert lines.week_start.dt.strftime("%F").tolist() == ["2022-12-26", "2023-01-02", "2023-01-09"]
    assert lines.iloc[0][["indicator", "reason", "row"]].tolist() == ["infected_hosts", "misprint", 2]
    np.testing.assert_equal(
        lines[["value", "change_pct"]].to_numpy(), [[184000, np.nan], [np.nan, -12.5], [np.nan, np.nan]]
    )


@pytest.mark.parametrize("text", [HEADER, "", "\n"])
def test_a_file_whose_corrections_were_all_removed_corrects_nothing(tmp_path, text):
    lines = read_corrections(written(tmp_path, text))
    assert lines.empty
    assert list(lines) == ["week_start", "indicator", "value", "change_pct", "reason", "row"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2023,1,x,5,,\n", "line 2.* should say why"),
        ("2023,1,x,,,slip\n", "write unknown"),
        ("2023,1,x,5,,a\n2023,1,x,6,,b\n", "Keep one"),
        ("2023,1,x,5,,a\n2023,1,x,unknown,,b\n", "both corrected and withdrawn"),
    ],
)
def test_a_doubtful_correction_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_corrections(written(tmp_path, HEADER + rows))


def test_index_weights_are_shares_under_the_imported_names(tmp_path):
    text = '\ufeffName = "Mine"\n[Weights]\n"感染主机" = 3\n"Help Desk" = 1\n'
    assert read_index(written(tmp_path, text)) == ("Mine", {"infected_hosts": 0.75, "help_desk": 0.25})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[weights]\na = 1", "no name"),
        ('name = "x"', "no weights"),
        ('name = "x"\n[weights]\na = -1', "weight of a"),
        ('name = "x"\n[weights]\na = nan', "weight of a"),
        ('name = "x"\n[weights]\na = true', "weight of a"),
        ('name = "x"\n[weights]\na = 1\nA = 2', "two weights"),
        ("name = x", "not TOML"),
    ],
)
def test_a_bad_index_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_index(written(tmp_path, text))
