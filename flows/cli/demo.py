"""The sample site, and the demo that runs the real flows against it."""

from contextlib import suppress
from datetime import date

from flows import FlowError
from flows.events import Event
from flows.runtime import clock
from flows.runtime.home import Home
from flows.runtime.prefect_server import prefect_server
from flows.runtime.progress import note
from flows.views.run import print_run, words_of
from flows.views.terminal import say
from scrapers.sample.site import SampleSite
from transforms.vocabulary import FIRST_YEAR, LAST_PAPER_YEAR, issues_in, week_start_of
from warehouse import SIMULATED_NOTICE
from warehouse.queries.sources import origin_of

LAST_DEMO_YEAR = 2026
ELSEWHERE = (
    "Nothing was changed. Run the demo without --home and SITCAST_HOME, and it uses a folder of its own."
)


def sample_site(until: date, port: int = 0, years: range | None = None) -> SampleSite:
    years = years or range(FIRST_YEAR, until.year + 1)
    issues = [(y, n, week_start_of(y, n)) for y in years for n in range(1, issues_in(y) + 1)]
    return SampleSite(issues, until, port)


def serve_sample_site(port: int, until: date) -> None:
    with sample_site(until, port) as site, suppress(KeyboardInterrupt):
        say(f"Serving the sample site at {site.url}, as it stood on {until}. {SIMULATED_NOTICE}")
        site.wait()


def run_demo(home: Home) -> None:
    if home.settings_file.exists():
        raise FlowError(f"{home.folder} has a sitcast.toml, so it is for real figures. {ELSEWHERE}")
    if home.store.newest:
        with home.store.reading() as database:
            if origin_of(database) not in (None, "sample"):
                raise FlowError(
                    f"{home.folder} holds real figures, and the demo's are simulated. {ELSEWHERE}"
                )
    years = range(FIRST_YEAR, LAST_DEMO_YEAR + 1)
    with prefect_server(home), sample_site(clock.china_today(), years=years) as site:
        note(f"Backfilling {FIRST_YEAR}-{LAST_PAPER_YEAR} from a local sample site into {home.folder}.")
        from flows.backfill import backfill
        from flows.weekly import weekly

        note(" ".join(words_of(backfill(home.folder, site.url, forecast=False).events_of(Event))))
        note("Running the weekly flow, which catches up with the later years and forecasts.")
        print_run(weekly(home.folder, site.url, record_as="demo"), by_year=True)
    say(f"Try:       sitcast sql 'FROM latest_forecast' --home {home.folder}")
