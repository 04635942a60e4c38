import pytest

from models import ModelError
from models.paper.sweep import experiments_of, swept_keys


def test_text_and_typed_values_give_the_same_combinations():
    typed = {"window": [3, 5], "order": [1, "second"], "dropout": 0.1, "source_years": [2013, 2014, 2015]}
    text = {"window": "[3, 5]", "order": "first,2", "dropout": "0.1", "source_years": "2013-2015"}
    assert experiments_of(typed) == experiments_of(text)
    assert swept_keys(experiments_of(text)) == ["window", "order"]
    assert experiments_of(text)[-1].name == "paper-dropout=0.1-source_years=2013-2015"


def test_the_papers_own_values_are_no_departure():
    assert [each.name for each in experiments_of({"window": "5,5", "inner_rate": "1e-2"})] == ["paper"]


def test_years_are_swept_as_a_list_of_spans():
    found = experiments_of({"source_years": ["2013-2014", [2015, 2017]]})
    assert [each.source_years for each in found] == [(2013, 2014), (2015, 2017)]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"windw": 3}, "Did you mean window"),
        ({"window": "0"}, "window cannot be '0'"),
        ({"window": 2.5}, "window cannot be 2.5"),
        ({"hidden": True}, "hidden needs a value"),
        ({"layers": ""}, "layers needs a value"),
        ({"dropout": "nan"}, "dropout cannot be"),
        ({"target": "kev"}, "'sa_paper' or 'sa'"),
        ({"source_years": "2020-2013"}, "write 2013-2020"),
        ({"window": list(range(1, 30)), "hidden": list(range(1, 30))}, "the limit is 256"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(ModelError, match=cause):
        experiments_of(settings)
