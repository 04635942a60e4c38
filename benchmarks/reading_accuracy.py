"""How many counts the reader finds and misreads in randomly worded and typeset reports."""

import argparse

from scrapers import UnreadableReport
from scrapers.cncert.reader import read_report
from tests.scrapers.typesetting import typeset
from tests.scrapers.wording import counts_found, draft, mistakes
from transforms.vocabulary import CNCERT_WEIGHTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=400_000)
    options = parser.parse_args()
    found = wrong = 0
    for seed in range(options.first_seed, options.first_seed + options.files):
        truth = draft(seed)
        try:
            reading = read_report(typeset(truth, seed))
        except UnreadableReport as refusal:
            print(f"seed {seed}: refused, {refusal.code}")
            continue
        missed, misread = set(CNCERT_WEIGHTS) - counts_found(reading), mistakes(reading, truth)
        found += len(CNCERT_WEIGHTS) - len(missed)
        wrong += len(misread)
        if missed or misread:
            print(f"seed {seed}: missed {sorted(missed)}, misread {misread}", flush=True)
    total = options.files * len(CNCERT_WEIGHTS)
    print(f"{found} of {total} counts read ({found / total:.2%}), {wrong} figures misread")


if __name__ == "__main__":
    main()
