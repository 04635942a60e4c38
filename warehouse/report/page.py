"""Fills the templates of the page and the brief, from the views that analysts query themselves."""

import re
from collections.abc import Callable
from datetime import date
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from transforms.vocabulary import RATINGS, WEEK, issue_of, sunday_of
from warehouse.database import Database
from warehouse.files import replacing
from warehouse.language import Words
from warehouse.queries import evidence
from warehouse.queries import page as queries
from warehouse.queries.page import Row
from warehouse.report import gaps, sentences
from warehouse.report.briefing import MOST_NAMED, Briefing
from warehouse.report.charts import Chart, Sparkline, thinned
from warehouse.report.wording import (
    describe_freshness,
    describe_network,
    label_of,
    level_name,
    rounded,
    terms,
)

WEEKS_OF_OUTCOMES = 52
MOST_COUNTS_FROM_TABLES = 1000
COMMAND = r"`(sitcast [a-z]+)`"

# The relative paths of the copies that the home keeps.
ReportCopy = Callable[[str], str]  # by SHA-256
ImportCopy = Callable[[str, str], str]  # by SHA-256 and address


def write_page(
    database: Database,
    target: Path,
    words: Words,
    today: date,
    report_copy: ReportCopy,
    import_copy: ImportCopy,
) -> None:
    briefing = Briefing(database, words, today)
    calendars = gaps.calendars(database, briefing.lost_reports, briefing.last_report.get("source_name"))
    report_link, import_link = (
        cache(lambda *key, copy=copy: quote(copy(*key))) for copy in (report_copy, import_copy)
    )
    has_record = any(index.record for index in briefing.indices[:1])
    page = _render(
        "page.html",
        briefing,
        calendars=calendars,
        gaps=gaps.all_gaps(database, words, briefing.lost_reports, calendars),
        broken_chains=evidence.broken_chains(database, MOST_NAMED),
        ledger=_ledger(evidence.counts_with_evidence(database, MOST_COUNTS_FROM_TABLES)),
        rivals=queries.rival_records(database) if has_record else [],
        outcomes=queries.main_index_outcomes(database, WEEKS_OF_OUTCOMES) if has_record else [],
        labels={name: target.label for name, target in briefing.targets.items()},
        read_from=partial(_read_from, words),
        report_link=report_link,
        import_link=import_link,
    )
    with replacing(target) as partial_file:
        partial_file.write_text(page, encoding="utf-8")


def brief(database: Database, words: Words, today: date) -> str:
    """The first screen as Markdown."""
    return re.sub(r"\n{3,}", "\n\n", _render("brief.md", Briefing(database, words, today))).strip() + "\n"


def _render(template: str, briefing: Briefing, **contents: Any) -> str:
    words = briefing.words
    return (
        _environment()
        .get_template(template)
        .render(
            b=briefing,
            words=words,
            _=words.phrase,
            ngettext=words.phrase_n,
            term=words.term,
            rounded=partial(rounded, words),
            level_name=partial(level_name, words),
            terms=partial(terms, words),
            describe_freshness=partial(describe_freshness, words=words),
            describe_network=partial(describe_network, words=words),
            **contents,
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("warehouse.report"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=FileSystemBytecodeCache(),  # compiling takes longer than filling
    )
    environment.globals.update(
        Chart=Chart, Sparkline=Sparkline, thinned=thinned, zip=zip, WEEK=WEEK, MOST_NAMED=MOST_NAMED,
        issue_of=issue_of, sunday_of=sunday_of, label_of=label_of, RATINGS=RATINGS, say=sentences,
    )  # fmt: skip
    environment.filters.update(
        figure=lambda value, form=".3f": "–" if value is None else format(value, form),
        column=lambda rows, name: [row[name] for row in rows],
        commands=_with_commands,
        md=_markdown_text,
        count=_as_printed,
        address=_shown_address,
    )
    return environment


def _ledger(counts: list[Row]) -> dict[int, list[tuple[date, list[list[Row]]]]]:
    """By year and week, the counts that each file gave."""
    years: dict[int, list[tuple[date, list[list[Row]]]]] = {}
    for week, rows in groupby(counts, key=itemgetter("week_start")):
        files: dict[str | None, list[Row]] = {}
        for row in rows:
            files.setdefault(row["sha256"], []).append(row)
        years.setdefault(sunday_of(week).year, []).append((week, list(files.values())))
    return years


def _as_printed(count: Row) -> str:
    return f"{count['change_pct']:+g}%" if count["value"] is None else f"{count['value']:,.12g}"


def _read_from(words: Words, count: Row) -> str:
    """How many rows were counted, or the cell if it was written in another way than the count."""
    text = count["matched_text"]
    if rows := re.fullmatch(r"([\d,]+) rows?", text):
        return words.phrase_n("from %(num)s row", "from %(num)s rows", int(rows[1].replace(",", "")))
    return "" if text.replace(",", "") == _as_printed(count).replace(",", "") else f"“{text}”"


def _with_commands(text: str) -> Markup:
    return Markup(re.sub(COMMAND, r"<code>\1</code>", str(escape(text))))


def _markdown_text(text: str) -> str:
    """One line that Markdown shows as it is: no link, picture, tag, mention or emphasis."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    special = rf"{COMMAND}|[\\`*_\[\]<>|~&#@$]|:(?=//)|(?<=www)\."
    return re.sub(special, lambda found: found[0] if found[1] else "\\" + found[0], line)


def _shown_address(address: str) -> str:
    """Of a saved file only its name, so that a forwarded page does not tell where it lay."""
    return unquote(address).rpartition("/")[2] if address.startswith("file:") else address
