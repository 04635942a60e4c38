"""`forecast` of 1,000 simulated series beside AutoETS: `python -m benchmarks.many_series PEERS_PYTHON`."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import sitcast
from benchmarks.scale import simulated_series
from benchmarks.timing import median_seconds, print_ratio

SERIES, WEEKS, LATER_WEEKS = 1000, 520, 3
AUTO_ETS = """
import sys, numpy, pandas
from statsforecast import StatsForecast
from statsforecast.models import AutoETS
rows = numpy.log1p(pandas.read_csv(sys.argv[1], index_col=0, parse_dates=True)).stack()
rows = rows.rename_axis(["ds", "unique_id"]).rename("y").reset_index()
StatsForecast([AutoETS()], "7D", n_jobs=-1).forecast(df=rows, h=13, level=[50, 80, 95])
"""


def main(peers_python: str) -> None:
    counts = simulated_series(SERIES, WEEKS + LATER_WEEKS)
    with TemporaryDirectory() as folder:
        os.environ.update(SITCAST_HOME=f"{folder}/home", SITCAST_MODELS="default")
        counts[:WEEKS].to_csv(file := Path(folder) / "series.csv")
        imported = sitcast("import", file)
        print(f"import: {imported.seconds:.1f} s, peak {imported.peak_mb:,.0f} MB")
        for week in range(LATER_WEEKS + 1):
            if week:
                counts[WEEKS + week - 1 :][:1].to_csv(newest := Path(folder) / "newest.csv")
                print(f"import of one more week: {sitcast('import', newest).seconds:.1f} s")
            ours = sitcast("forecast")
            peer = median_seconds(
                {"": lambda: subprocess.run([peers_python, "-c", AUTO_ETS, file], check=True)}, 1
            )
            work = "forecast of a new week" if week else "The first forecast, with training and its record"
            print_ratio(work, ours.seconds, "AutoETS", peer[""], ours.peak_mb)


if __name__ == "__main__":
    main(sys.argv[1])
