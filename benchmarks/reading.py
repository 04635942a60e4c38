"""Reading eight-page reports, beside pdfplumber's extract_text on every page. One runs at a time."""

import argparse
import io
import resource
from itertools import cycle, islice

import pdfplumber

from benchmarks.timing import median_seconds, print_ratio
from scrapers.cncert.reader import read_report
from scrapers.cncert.reader.worker import stop_workers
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

    def ours() -> None:
        for truth, data in reports:
            if wrong := mistakes(read_report(data), truth):
                raise SystemExit(f"Misread: {wrong}")
        stop_workers()  # so that every round pays for starting one

    def peer() -> None:
        for _, data in reports:
            with pdfplumber.open(io.BytesIO(data)) as pdf:
                for page in pdf.pages:
                    page.extract_text()
                    page.close()

    seconds = median_seconds({"ours": ours, "peer": peer}, options.rounds)
    work = f"Reading {len(reports)} reports of 8 pages"
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # the reader's process
    print_ratio(work, seconds["ours"], "pdfplumber", seconds["peer"], peak_mb)


if __name__ == "__main__":
    main()
