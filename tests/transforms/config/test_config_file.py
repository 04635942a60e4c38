import tomllib

import pytest

from transforms.config.file import PRESETS, Mistake, read_config
from transforms.config.indices import indices_of
from transforms.config.names import check_names
from transforms.config.template import first_file
from transforms.vocabulary import CNCERT_INDEX_NAME, CNCERT_WEIGHTS

TICKETS = '[sources.tickets]\npath = "exports/*.csv"\nrows = "events"\nby = "Category"\n'


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "sitcast.toml").write_text(text, "utf-8")
        return read_config(tmp_path / "sitcast.toml")

    return read_text


@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [
        ('[source.kev]\npreset = "kev"', "source", "Did you mean sources?"),
        ('[sources.kev]\npreset = "kve"', "sources.kev.preset", "Did you mean kev?"),
        ('[sources.kev]\nprest = "kev"', "sources.kev.prest", "Did you mean preset?"),
        ('[sources]\npreset = "kev"', "sources.preset", "[sources.NAME]"),
        ('[[sources]]\npreset = "kev"', "sources", "[sources.NAME]"),
        ("[sources.kev]", "sources.kev", "needs a preset"),
        ('[sources.sa]\npreset = "kev"', "sources.sa", "Rename"),
        ('[sources.china]\npreset = "cncert"', "sources.china", "go together"),
        ('[sources.kev]\npreset = "kev"\n[sources.KEV]\npreset = "kev"', "sources.kev", "twice"),
        ('[sources.x]\nurl = "exports/a.csv"', "sources.x.url", "`path`"),
        (TICKETS + 'url = "http://127.0.0.1/"', "sources.tickets", "both url and path"),
        (TICKETS + 'timzone = "UTC"', "sources.tickets.timzone", "Did you mean timezone?"),
        (TICKETS + 'timezone = "Asia/Shangai"', "sources.tickets.timezone", "Asia/Shanghai"),
        (TICKETS + "time = 3", "sources.tickets.time", "string"),
        (TICKETS.replace("events", "event"), "sources.tickets.rows", "Did you mean events?"),
        ('[series.a]\nlable = "A"', "series.a.lable", "Did you mean label?"),
        ('[series.a]\ncountry = "Germany"', "series.a.country", "two letters"),
        ('[series.a]\nwas = "b"\n[series.c]\nwas = ["b"]', "series.a.was", "also an earlier name of c"),
        ('[series.a]\nwas = ["phishing_pages"]', "series.a.was", "label"),
        ("[indices.all]\nweight = { a = 1 }", "indices.all.weight", "Did you mean weights?"),
        ("[indices.all]\nweights = { a = 0 }", "indices.all.weights.a", "greater than 0"),
        ("[indices.all]", "indices.all.weights", "missing"),
    ],
)
def test_a_mistake_gets_its_key_its_cause_and_the_nearest_name(read, text, key, cause):
    with pytest.raises(Mistake) as raised:
        read(text)
    assert str(raised.value).startswith(f"sitcast.toml, {key}: ") and cause in str(raised.value)


@pytest.mark.parametrize("keys", ['url = "ftp://host/s3cr3t"', 'url = "http://h/"\nheaders = "s3cr3t"'])
def test_a_mistake_does_not_repeat_a_key(read, keys):
    with pytest.raises(Mistake) as raised:
        read(f"[sources.x]\n{keys}")
    assert "s3cr3t" not in str(raised.value)


def test_own_keys_override_a_preset_and_its_address_is_then_private(read):
    sources = read(
        '[sources.a]\npreset = "kev"\n[sources.b]\npreset = "kev"\nurl = "http://127.0.0.1/s3cr3t"\n'
        '[sources.c]\npreset = "sslbl"\npath = "saved.csv"'
    ).sources
    assert (sources["a"].is_public, sources["b"].is_public, sources["c"].kind) == (True, False, "path")
    assert sources["a"].reading == sources["b"].reading and "s3cr3t" not in repr(sources)
    assert read('[sources.ics]\npreset = "ics"\nby = "Vendor"').sources["ics"].values == []
    assert all(source.credit and source.licence for source in sources.values())


def test_the_first_file_names_every_open_feed_and_its_examples_work(read):
    text = first_file(False, None)
    config = read(text)
    assert config.sources.keys() == PRESETS.keys() - {"cncert"}
    check_names(config, (), config.tables, expecting_more=True)
    examples = [line[2:] if line.startswith("# [") or (" = " in line[:14] and line[0] == "#") else line
                for line in text.splitlines()]  # fmt: skip
    assert read("\n".join(examples)).sources.keys() == {*PRESETS, "tickets"}


def test_the_first_file_keeps_the_homes_site_and_main_index(read):
    text = first_file(True, (CNCERT_INDEX_NAME, CNCERT_WEIGHTS))
    assert "cncert" in tomllib.loads(text)["sources"]
    assert indices_of(read(text), None, ())["sa"] == (CNCERT_INDEX_NAME, CNCERT_WEIGHTS)


def test_a_name_is_a_mistake_only_if_no_source_can_give_it(read):
    known = ["tickets", "tickets_phishing"]
    config = read(TICKETS + "[indices.all]\nweights = { tickets_phising = 1 }")
    check_names(config, (), config.tables, expecting_more=True)
    with pytest.raises(Mistake, match=r"weights\.tickets_phising: .* mean tickets_phishing"):
        check_names(config, known, (), expecting_more=True)
    config = read(TICKETS + "[indices.all]\nweights = { tickets_malware = 1 }")
    check_names(config, known, (), expecting_more=True)
    with pytest.raises(Mistake):
        check_names(config, known, (), expecting_more=False)


def test_the_first_index_is_the_main_one_and_cncerts_is_for_homes_with_none(read):
    config = read(
        '[series.b]\nwas = "a"\n[indices.x]\nweights = { A = 3, c = 1 }\n[indices.y.weights]\nb = 5'
    )
    assert indices_of(config, ("z", {"a": 1.0}), ["phishing_pages"]) == {
        "sa": ("x", {"b": 0.75, "c": 0.25}),
        "sa:y": ("y", {"b": 1.0}),
        "sa:z": ("z", {"b": 1.0}),
    }
    assert indices_of(read(""), None, ["phishing_pages"]) == {"sa": (CNCERT_INDEX_NAME, CNCERT_WEIGHTS)}
    assert indices_of(read(""), None, ["a"]) == {}
