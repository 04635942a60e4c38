"""What `reproduce` prints."""

from flows.views.reproduce.tables import COLUMNS, P_MEANS, Table, fold_table, sweep_table, year_tables
from flows.views.terminal import counted, figure, say, show_table
from models.paper import published
from models.paper.design import Design
from models.paper.recipe import years_as_text
from models.paper.results import Reproduction, Results
from warehouse import SIMULATED_NOTICE


def print_reproduction(done: Reproduction) -> None:
    label, first = " (simulated)" * done.is_simulated, done.results[0]
    if done.is_simulated:
        say(SIMULATED_NOTICE, "bold yellow")
    say(_protocol(done))
    if len(done.results) > 1:
        _show(sweep_table(done.results), label)
    else:
        for table in year_tables(first):
            _show(table, label)
        _print_folds(first, label)
    say(f"\nErrors are in units of the index. R² is 1 - SSE/SST, and r² the squared correlation.\n{P_MEANS}")
    for results in done.results:
        for model in results.diverged:
            say(f"{model} diverged in {results.design.experiment.name}, and has no score. Try lower rates.")
    if len(done.results) > 1:
        say("A row chosen for its score here has been tuned on the test years. Confirm it on other years.")
    elif first.design.is_the_papers:
        _print_checksums(first.design)
    else:
        say("The paper's own figures are for CNCERT's sa_paper in 2021 and 2022, and do not apply here.")


def _protocol(done: Reproduction) -> str:
    experiments, seeds = done.request.experiments, done.request.seeds
    common = [
        f"{key}={value}"
        for key, value in experiments[0].departures.items()
        if all(each.written(key) == value for each in experiments)
    ]
    what = "The paper's experiment" if len(experiments) == 1 else counted(len(experiments), "experiment")
    targets = " and ".join(dict.fromkeys(each.target for each in experiments))
    trainings = dict.fromkeys(_training(each.design) for each in done.results)
    means = (
        f"Means over {seeds} seeds; ± is the standard deviation of their MAEs." if seeds > 1 else "One seed."
    )
    return (
        f"{what} on {targets} of “{done.index_name}”{', with ' * bool(common)}{', '.join(common)}.\n"
        + "".join(trainings if len(trainings) == 1 else ())
        + means
    )


def _training(design: Design) -> str:
    last, steps = design.sources[-1], design.experiment.steps
    stop = f"for exactly {steps} steps, without {last}" if steps else f"and stopped early on {last}"
    return f"Trained on {years_as_text(design.sources[:-1])} {stop}. "


def _show(table: Table, label: str) -> None:
    show_table(table.title + label, table.headings(), table.cells(), labels=len(table.labels))


def _print_folds(results: Results, label: str) -> None:
    if table := fold_table(results):
        rows = table.rows
        years = [fold for fold in rows.fold.unique() if fold not in ("mean", "sd")]
        maes = (
            [str(model), *(figure(mae, COLUMNS["mae"][2]) for mae in own.mae[: len(years)])]
            for model, own in rows.groupby("model", sort=False)
        )
        show_table(f"{table.title}{label}: MAE", ["model", *map(str, years)], maes)
        _show(Table("means", "Means over those folds", rows[rows.fold == "mean"].drop(columns="fold")), label)


def _print_checksums(design: Design) -> None:
    rows = (
        [str(year), *(figure(value, ".6f") for value in (theirs, *design.variances(year)))]
        for year, theirs in published.VARIANCES.items()
    )
    headings = ["Year", "The paper's", *(f"Last {weeks} weeks" for weeks in published.POSSIBLE_QUERY_WEEKS)]
    show_table("Checksum: the variance of sa_paper over the weeks scored", headings, rows)
    say("If the counts are those that the paper used, one of ours is near the paper's. A dash means a gap.")
