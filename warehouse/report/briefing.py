"""The first screen, which is also the brief: what needs attention, what was unusual, and what is coming."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import cached_property

from transforms.vocabulary import WEEK, issue_of, sunday_of
from warehouse.database import Database
from warehouse.language import Words
from warehouse.queries import page as queries
from warehouse.queries.evidence import last_report
from warehouse.report.gaps import Gap, lost_reports
from warehouse.report.targets import Target, load_targets
from warehouse.report.wording import describe_break, label_of, moment

NEWS_WEEKS = 4  # a series that ended before these is history, however unusual its last week was
EARLIER_WEEKS = 13
MOST_NAMED = 5


class Briefing:
    def __init__(self, database: Database, words: Words, today: date) -> None:
        self.words, self.today = words, today
        self.status = queries.status(database, today)
        self.sources = {source["source_name"]: source for source in queries.sources(database, today)}
        self.targets = load_targets(database, words, today)
        self.indices = [target for target in self.targets.values() if target.is_index]
        self.series = [target for target in self.targets.values() if not target.is_index]
        self.assessment = queries.assessment(database)
        self.lost_reports: list[Gap] = lost_reports(database, words)
        self.last_report = last_report(database)

        self.last_week = max((t.last_week for t in self.series if t.last_week), default=None)
        newest = self.last_week or today
        self.running = {
            t for t in self.targets.values() if t.last_week and newest - t.last_week < NEWS_WEEKS * WEEK
        }
        latest = {(target.name, target.last_week) for target in self.running}
        rows = [
            r
            for r in queries.surprises(database, newest - EARLIER_WEEKS * WEEK)
            if r["target"] in self.targets
        ]
        self.judged = [row for row in rows if (row["target"], row["week_start"]) in latest]
        self.unusual = sorted(
            (row for row in self.judged if row["is_unusual"]), key=lambda row: row["chance"]
        )
        going_on = {(row["target"], row["since"]) for row in self.unusual}
        events = {(row["target"], row["since"]): row for row in rows if row["is_unusual"]}
        ended = (row for event, row in events.items() if event not in going_on)
        self.earlier = sorted(ended, key=lambda row: row["week_start"], reverse=True)
        # Two weeks can come at once, and the first of them is news too.
        self.recent = [row for row in self.earlier[:2] if newest - row["week_start"] < NEWS_WEEKS * WEEK]

    @property
    def title(self) -> str:
        name = self.indices[0].label if len(self.indices) == 1 else self.words.phrase("Security figures")
        return self.words.phrase("%(name)s: weekly report", name=name)

    @property
    def age(self) -> str:
        words, parts = self.words, []
        if self.last_week and self.last_report.get("week_start") == self.last_week:
            year, issue = issue_of(self.last_week)
            parts.append(words.phrase("CNCERT's issue %(issue)s of %(year)s.", issue=issue, year=year))
        if self.last_week and (days := (self.today - sunday_of(self.last_week)).days) > 0:
            parts.append(
                words.phrase_n(
                    "The week ended %(num)s day before this was written.",
                    "The week ended %(num)s days before this was written.",
                    days,
                )
            )
        return words.sentences(parts)

    @cached_property
    def warnings(self) -> list[str]:
        """Whatever makes the figures less fresh than they look."""
        found = list(self._warnings())
        return found[:MOST_NAMED] + [self.more(len(found) - MOST_NAMED)] * (len(found) > MOST_NAMED)

    @property
    def verdict(self) -> str:
        if self.unusual:
            return self.words.phrase_n(
                "%(num)s figure was unusual", "%(num)s figures were unusual", len(self.unusual)
            )
        if self.judged:
            return self.words.phrase("Nothing unusual in the latest week")
        return self.words.phrase("Not yet known whether the week was unusual")

    @property
    def grounds(self) -> str:
        words, unjudged = self.words, len(self.running) - len(self.judged)
        if not self.judged:
            return words.phrase("A week is judged against the forecast for it, and there is none.")
        return words.sentences(
            [
                words.phrase_n(
                    "%(num)s figure was set against what was forecast for its latest week.",
                    "%(num)s figures were each set against what was forecast for their latest week.",
                    len(self.judged),
                ),
                words.phrase_n("%(num)s had no forecast for it.", "%(num)s had no forecast for it.", unjudged)
                if unjudged
                else "",
            ]
        )

    def makeup(self, index: Target) -> str:
        """Which of an index's series it rests on in its last week."""
        words, week = self.words, index.weeks[-1]
        counted = [member for member in index.members if member["is_counted"]]
        left_out = self.named(m["indicator"] for m in index.members if counted and not m["is_counted"])
        unknown = self.named(m["indicator"] for m in counted if m["share"] is None)
        return words.sentences(
            [
                unknown and words.phrase("Unknown in this week: %(series)s.", series=unknown),
                left_out
                and words.phrase(
                    "It rests on %(counted)s of its %(all)s series. "
                    "Left out for want of recent figures: %(series)s.",
                    counted=len(counted),
                    all=len(index.members),
                    series=left_out,
                ),
                describe_break(week, words),
            ]
        )

    def delay(self, index: Target) -> str:
        """Why an index stops before the home's latest week."""
        week = index.weeks[-1]["week_start"]
        members = [self.targets[m["indicator"]] for m in index.members if m["is_counted"]]
        late = self.named(member.name for member in members if (member.last_week or week) <= week)
        if week == self.last_week or not late:
            return ""
        return self.words.phrase("For later weeks it lacks a figure for: %(series)s.", series=late)

    @property
    def models(self) -> list[str]:
        return sorted({target.forecast[0]["model_id"] for target in self.targets.values() if target.forecast})

    @cached_property
    def by_importance(self) -> list[Target]:
        """The unusual series first, then those that still run, the indices' members, and sources' totals."""
        unusual = {row["target"]: place for place, row in enumerate(self.unusual)}
        members = {member["indicator"] for index in self.indices for member in index.members}
        return sorted(
            self.series,
            key=lambda t: (
                unusual.get(t.name, len(unusual)),
                t not in self.running,
                t.name not in members,
                t.name != t.source_name,
            ),
        )

    @cached_property
    def ahead(self) -> list[Target]:
        """The series with a week still to come."""
        return [target for target in self.by_importance if target.coming]

    @property
    def outlook_note(self) -> str:
        words = self.words
        if outdated := sum(target.is_outdated for target in self.running):
            return words.phrase_n(
                "Newer counts have come since %(num)s figure was forecast, so its outlook is left out. "
                "`sitcast forecast` renews it.",
                "Newer counts have come since %(num)s figures were forecast, so their outlook is left out. "
                "`sitcast forecast` renews it.",
                outdated,
            )
        if any(target.coming for target in self.targets.values()):
            return ""
        if any(target.forecast for target in self.targets.values()):
            return words.phrase("Every week that was forecast is over. An outlook needs newer figures.")
        return words.phrase(
            "There is no forecast. `sitcast forecast` makes one, or says how much history it needs."
        )

    @staticmethod
    def commonest_origin(targets: list[Target]) -> Target:
        """One whose dates can head a table: sources end in different weeks."""
        origins = Counter(target.last_week for target in targets if target.forecast)
        return next(
            (t for t in targets if t.forecast and origins[t.last_week] == max(origins.values())), targets[0]
        )

    @property
    def credits(self) -> str:
        credited = (
            source
            for source in self.sources.values()
            if source["series"] and (source["credit"] or source["licence"])
        )
        named = dict.fromkeys(
            f"{s['credit'] or s['source_name']} ({s['licence']})" if s["licence"] else s["credit"]
            for s in credited
        )
        return self.words.phrase("Figures from: %(credits)s", credits="; ".join(named)) if named else ""

    def label(self, name: str) -> str:
        return self.targets[name].label if name in self.targets else self.words.label(label_of(name))

    def week(self, monday: date) -> str:
        return self.words.days(monday, monday + timedelta(6))

    def more(self, count: int) -> str:
        return self.words.phrase_n("And %(num)s more.", "And %(num)s more.", count)

    def named(self, names: Iterable[str]) -> str:
        labels = list(map(self.label, names))
        return self.words.listing(labels[:MOST_NAMED] + ["…"] * (len(labels) > MOST_NAMED))

    def _warnings(self) -> Iterator[str]:
        words, status = self.words, self.status
        failed = [source for source in self.sources.values() if source["state"] == "failed"]
        if status["last_outcome"] == "failed" and not (failed and status["last_command"] == "run"):
            yield words.phrase(
                "The last `sitcast %(command)s` failed, on %(time)s. `sitcast status` says why.",
                command=status["last_command"],
                time=moment(words, status["last_run_at"]),
            )
        for source in failed:
            yield words.phrase(
                "%(source)s failed: %(cause)s", source=source["source_name"], cause=source["failure"]
            )
        newest_report = self.last_report.get("week_start", date.min)
        for gap in self.lost_reports:
            if gap.first_week and gap.first_week > newest_report:
                yield self.week(gap.first_week) + words.phrase(": ") + gap.why
        for source in self.sources.values():
            if source["state"] == "overdue":
                yield words.phrase(
                    "%(source)s is overdue: its figures end on %(last)s, and more were due by %(due)s.",
                    source=source["source_name"],
                    last=words.day(sunday_of(source["last_week"])),
                    due=words.day(source["expected_by"]),
                )
