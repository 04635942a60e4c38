"""The paper's tables and a sweep's, each once for the terminal, CSV and LaTeX."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from flows.views.terminal import figure
from models.paper import published
from models.paper.jobs import FOLDS, TARGETS
from models.paper.results import ALL_YEARS, METRICS, Results
from models.paper.sweep import swept_keys

# Each column's heading, the same for LaTeX, and its format.
COLUMNS = {
    "mae": ("MAE", "MAE", ".4f"),
    "mse": ("MSE", "MSE", ".6f"),
    "mape": ("MAPE %", r"MAPE (\%)", ".2f"),
    "r2": ("R²", "$R^2$", ".3f"),
    "r2_correlation": ("r²", "$r^2$", ".3f"),
    "mae_seed_sd": ("MAE ±", "SD of MAE", ".4f"),
    "naive_mae": ("Naive's MAE", "Naive MAE", ".4f"),
    "p_value": ("p", "$p$", ".3f"),
}
P_MEANS = "p: Diebold-Mariano test of the absolute errors against naive's."
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


class Table(NamedTuple):
    name: str
    title: str
    rows: pd.DataFrame  # columns of words, then those of COLUMNS

    @property
    def labels(self) -> list[str]:
        return [name for name in self.rows if name not in COLUMNS]

    def headings(self) -> list[str]:
        return [COLUMNS[name][0] if name in COLUMNS else name for name in self.rows]

    def cells(self) -> list[list[str]]:
        return [
            [figure(cell, COLUMNS[name][2]) if name in COLUMNS else str(cell) for name, cell in row.items()]
            for row in self.rows.to_dict("records")
        ]

    def latex(self, notice: str) -> str:
        """A float for a document that loads booktabs."""
        words = len(self.labels)
        headings = [COLUMNS[name][1] if name in COLUMNS else name.translate(_LATEX) for name in self.rows]
        rows = [
            [cell.translate(_LATEX) for cell in row[:words]]
            + ["--" if cell == "-" else f"${cell}$" for cell in row[words:]]
            for row in self.cells()
        ]
        caption = " ".join(filter(None, [f"{self.title}.", P_MEANS * ("p_value" in self.rows), notice]))
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{caption.translate(_LATEX)}}}",
            rf"\label{{tab:{self.name}}}",
            rf"\begin{{tabular}}{{{'l' * words}{'r' * (len(headings) - words)}}}",
            r"\toprule",
            " & ".join(headings) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def year_tables(results: Results) -> Iterator[Table]:
    """Tables 6 and 7. The paper's figures for a model, where they apply, go in the row below ours."""
    for position, (year, means) in enumerate(results.means[results.means.part == TARGETS].groupby("year")):
        papers = published.SCORES[year] if results.design.is_the_papers else {}
        rows = []
        for row in means.assign(p_value=means.model.map(results.p_against_naive(year))).to_dict("records"):
            rows.append(row)
            if theirs := papers.get(row["model"]):
                rows.append(
                    {"model": f"{row['model']} in the paper", **dict(zip(METRICS, theirs, strict=False))}
                )
        spread = ["mae_seed_sd"] * bool(means.seeds.max() > 1)
        yield Table(
            ("table6", "table7", f"table7-{year}")[min(position, 2)],
            f"{year}: its last {means.weeks.iloc[0]} usable weeks, one week ahead",
            pd.DataFrame(rows)[["model", *METRICS, *spread, "p_value"]],
        )


def fold_table(results: Results) -> Table | None:
    """Table 8."""
    folds, parts = results.means[results.means.part == FOLDS], []
    for model, own in folds.groupby("model", sort=False):
        scores = own.set_index("year").sort_index()[METRICS]
        summary = pd.DataFrame({"mean": scores.mean(skipna=False), "sd": scores.std(skipna=False)}).T
        parts.append(pd.concat([scores, summary]).reset_index(names="fold").assign(model=model))
    title = "Folds by year, each trained on earlier years only, with one seed"
    return Table("table8", title, pd.concat(parts)[["model", "fold", *METRICS]]) if parts else None


def sweep_table(all_results: list[Results]) -> Table:
    """A row for each experiment and model."""
    keys, parts = swept_keys([each.design.experiment for each in all_results]), []
    for results in all_results:
        scores = results.scores[results.scores.part == TARGETS]
        by_model = (
            scores.groupby(["model", "seed"], sort=False)[METRICS]
            .mean(skipna=False)
            .groupby("model", sort=False)
        )
        means = by_model.mean(skipna=False).assign(mae_seed_sd=by_model.mae.std(skipna=False))
        rows = means[1:].assign(naive_mae=means.mae.iloc[0], p_value=results.p_against_naive(ALL_YEARS))
        parts.append(
            rows.reset_index().assign(**{key: results.design.experiment.written(key) for key in keys})
        )
    spread = ["mae_seed_sd"] * bool(all_results[0].means.seeds.max() > 1)
    columns = [*keys, "model", "mae", *spread, "naive_mae", "mse", "r2", "p_value"]
    return Table(
        "sweep", "The sweep: means over the target years", pd.concat(parts, ignore_index=True)[columns]
    )
