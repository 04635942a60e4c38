"""Every message in the code is in a catalogue, and every catalogue holds only what the code says."""

import re
import tomllib
from datetime import date
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po

from transforms.vocabulary import CNCERT_WEIGHTS, LEVELS, RATINGS
from warehouse.language import CATALOGUES, Words
from warehouse.report.wording import label_of

ROOT = Path(__file__).parents[2]
KEYWORDS = {"phrase": None, "phrase_n": (1, 2), "_": None, "gettext": None, "ngettext": (1, 2)}


def forms(message):
    return (message,) if isinstance(message, str) else tuple(form for form in message if form)


@pytest.fixture(scope="module")
def said():
    files = [
        ("python", path)
        for package in ("flows", "warehouse")
        for path in (ROOT / package).rglob("*.py")
        if re.search(r"\bphrase(_n)?\(", path.read_text(encoding="utf-8"))
    ]
    files += [("jinja2.ext:babel_extract", path) for path in (ROOT / "warehouse/report/templates").iterdir()]
    options = {"silent": "false", "trimmed": "true", "newstyle_gettext": "true"}
    return {
        forms(message)
        for method, path in files
        for _, message, _, _ in extract_from_file(method, path, KEYWORDS, options=options)
    }


@pytest.fixture(scope="module")
def translated():
    found = []
    for path in CATALOGUES.glob("*.zh.po"):
        with path.open("rb") as file:
            messages = [m for m in read_po(file, abort_invalid=True) if m.id and not m.context]
        found += [(forms(message.id), forms(message.string)) for message in messages]
    return found


def test_nothing_is_left_untranslated(said, translated):
    assert said - {english for english, chinese in translated if any(chinese)} == set()


def test_no_catalogue_keeps_what_is_no_longer_said(said, translated):
    assert {english for english, _ in translated} - said == set()


def test_a_message_has_one_translation(translated):
    assert set(translated) == set(dict(translated).items())


def test_a_translation_has_the_places_of_its_english(translated):
    for english, chinese in translated:
        places = set(re.findall(r"%\((\w+)\)s", english[-1]))
        assert set(re.findall(r"%\((\w+)\)s", chinese[0])) == places
        assert chinese[0] % dict.fromkeys(places, "x")


def test_what_is_shipped_as_data_is_translated_and_a_users_label_is_not():
    chinese = Words("zh")
    presets = tomllib.loads((ROOT / "transforms/config/presets.toml").read_text(encoding="utf-8"))
    labels = [*map(label_of, CNCERT_WEIGHTS), *(p["label"] for p in presets.values() if "label" in p)]
    assert not [label for label in labels if chinese.label(label) == label]
    assert not [code for code in (*LEVELS, *RATINGS.values()) if chinese.term(code).isascii()]
    assert chinese.label("ICS advisories: Critical") == "工控安全公告：严重"
    assert chinese.label("Our tickets: high") == "Our tickets: high"


def test_dates_and_numbers_are_written_as_their_readers_write_them():
    assert [Words(lang).day(date(2025, 9, 1)) for lang in ("en", "zh")] == ["1 Sep 2025", "2025年9月1日"]
    assert [Words().number(n) for n in (12345.6, 12.4, 1.54, 3.0, 0.4721, 0)] == [
        "12,346", "12", "1.5", "3", "0.472", "0",
    ]  # fmt: skip
