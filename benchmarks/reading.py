"""Reading eight-page reports, beside pdfplumber's extract_text on every page in one process.

The reader is timed as a backfill uses it, with a process for each core up to four, and with one process.
"""

import argparse
import io
import resource
from functools import partial
from itertools import cycle, islice

import pdfplumber

from benchmarks.timing import median_seconds, print_ratio
from scrapers.cncert.facts import Reading
from scrapers.cncert.reader import read_reports
from scrapers.cncert.reader.pool import MOST_READERS, stop_readers
from scrapers.cncert.reader.second_reading import pages_to_read_again
from tests.scrapers.typesetting import typeset
from tests.scrapers.wording import draft, mistakes

DISTINCT_REPORTS = 52


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=520)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    drafts = [draft(seed) for seed in range(min(DISTINCT_REPORTS, options.reports))]
    files = [(truth, typeset(truth, seed, pages=8)) for seed, truth in enumerate(drafts)]
    reports = list(islice(cycle(files), options.reports))
    read_twice: list[Reading] = []

    def ours(most_readers: int) -> None:
        outcomes = read_reports([data for _, data in reports], most_readers=most_readers)
        stop_readers()  # so that every round pays for starting them
        for (truth, _), outcome in zip(reports, outcomes, strict=True):
            if wrong := mistakes(outcome, truth) if isinstance(outcome, Reading) else outcome:
                raise SystemExit(f"Misread: {wrong}")
        read_twice[:] = [outcome for outcome in outcomes if pages_to_read_again(outcome)]

    def peer() -> None:
        for _, data in reports:
            with pdfplumber.open(io.BytesIO(data)) as pdf:
                for page in pdf.pages:
                    page.extract_text()
                    page.close()

    rivals = {"as a backfill does": partial(ours, MOST_READERS), "in one process": partial(ours, 1)}
    seconds = median_seconds({**rivals, "peer": peer}, options.rounds)
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # of one reader's process
    for how in rivals:
        work = f"Reading {len(reports)} reports of 8 pages {how}, {len(read_twice)} with a second reading"
        print_ratio(work, seconds[how], "pdfplumber", seconds["peer"], peak_mb)


if __name__ == "__main__":
    main()
