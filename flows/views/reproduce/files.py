"""The plot, and the folder that `--out` names."""

import hashlib
import inspect
import json
import platform
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from boltons.fileutils import atomic_save

from flows.views.reproduce import figures
from flows.views.reproduce.tables import Table, fold_table, sweep_table, year_tables
from models.paper.jobs import FOLDS, TARGETS
from models.paper.own_module import load_class
from models.paper.recipe import META_PREFIX
from models.paper.results import Reproduction, Results
from models.paper.sweep import KEYS, swept_keys
from warehouse import SIMULATED_NOTICE
from warehouse.export.text import write_frame

LIBRARIES = ("sitcast", "torch", "numpy", "scipy", "pandas", "matplotlib")
SETTINGS = "settings.json"
FIGURES = {"figure8": figures.predictions, "figure9": figures.summed_scores, "losses": figures.losses}


def write_plot(done: Reproduction, path: Path) -> None:
    is_sweep = len(done.results) > 1
    draw = partial(figures.sweep, done.results) if is_sweep else partial(figures.panels, done.results[0])
    figures.save(draw, [path], f"{done.index_name}\n{_notice(done)}".strip())


def write_folder(done: Reproduction, folder: Path) -> list[str]:
    """The names of its files. Those of an earlier run that this one does not make are removed."""
    earlier, written = _listed_in(folder), []
    for name, content in _contents(done):
        paths = (
            [folder / f"{name}.{kind}" for kind in ("pdf", "png")] if callable(content) else [folder / name]
        )
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            write_frame(content.assign(simulated=True) if done.is_simulated else content, paths[0])
        elif isinstance(content, str):
            _write_text(paths[0], content)
        else:
            figures.save(content, paths, _notice(done))
        written += paths
    for stale in earlier - set(written):
        stale.unlink(missing_ok=True)
        with suppress(OSError):
            stale.parent.rmdir()
    names = sorted(path.relative_to(folder).as_posix() for path in written)
    _write_text(
        folder / SETTINGS, json.dumps(_settings(done) | {"files": names}, indent=2, ensure_ascii=False) + "\n"
    )
    return [*names, SETTINGS]


def _contents(done: Reproduction) -> Iterator[tuple[str, pd.DataFrame | str | figures.Drawing]]:
    """One file of each kind of data. In a sweep, each experiment has a folder of tables and figures."""
    keys = swept_keys(done.request.experiments)
    frames: dict[str, list[pd.DataFrame]] = {}
    for results in done.results:
        experiment = results.design.experiment
        swept = {key: experiment.written(key) for key in keys}
        for name, rows in _frames(results):
            frames.setdefault(name, []).append(rows.assign(experiment=experiment.name, **swept))
        place = "-".join(f"{key}={value}" for key, value in swept.items()) + "/" * bool(keys)
        for table in filter(None, (*year_tables(results), fold_table(results))):
            named = f" ({', '.join(f'{key}={value}' for key, value in swept.items())})" * bool(keys)
            yield from _table_files(place, table._replace(title=table.title + named), done)
        yield from ((place + name, partial(draw, results)) for name, draw in FIGURES.items())
    yield from ((f"{name}.csv", pd.concat(parts)) for name, parts in frames.items())
    if keys:
        yield from _table_files("", sweep_table(done.results), done)
        yield "sweep", partial(figures.sweep, done.results)
    yield "experiment.toml", _experiment_file(done)


def _frames(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    kinds = {"predictions": results.predictions, "scores": results.scores, "losses": results.outcome.losses}
    for name, rows in kinds.items():
        for part, prefix in ((TARGETS, ""), (FOLDS, "fold_")):
            if len(own := rows[rows.part == part]):
                yield prefix + name, own.drop(columns="part")
    yield "diebold_mariano", results.tests


def _table_files(place: str, table: Table, done: Reproduction) -> Iterator[tuple[str, pd.DataFrame | str]]:
    yield f"{place}{table.name}.csv", table.rows
    yield f"{place}{table.name}.tex", table._replace(name=place + table.name).latex(_notice(done))


def _experiment_file(done: Reproduction) -> str:
    request = done.request
    settings: dict[str, Any] = {"models": request.models, "seeds": request.seeds, "folds": request.folds}
    for key in KEYS:
        values = list(dict.fromkeys(getattr(each, key) for each in request.experiments))
        if values != [None]:
            settings[key] = values if len(values) > 1 else values[0]
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
    return "# To repeat this: sitcast reproduce experiment.toml --out DIR\n" + "".join(lines)


def _settings(done: Reproduction) -> dict[str, Any]:
    own = {
        model: load_class(model.removeprefix(META_PREFIX)) for model in done.request.models if ":" in model
    }
    return {
        "index": done.index_name,
        "simulated": done.is_simulated,
        "models": done.request.models,
        "seeds": list(range(done.request.seeds)),
        "experiments": {
            design.experiment.name: vars(design.experiment)
            | {"source_years": design.sources, "target_years": design.targets}
            | {
                "fold_years": design.fold_years(done.request.folds),
                "data_sha256": _sha256(design.series.values.tobytes()),
            }
            for design in (results.design for results in done.results)
        },
        "module_sha256": {
            model: _sha256(Path(inspect.getfile(found)).read_bytes()) for model, found in own.items()
        },
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "machine": platform.machine(),
        "device": done.device,
    }


def _listed_in(folder: Path) -> set[Path]:
    try:
        paths = {folder / name for name in json.loads((folder / SETTINGS).read_bytes())["files"]}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
    return {path for path in paths if path.is_file() and folder.resolve() in path.resolve().parents}


def _notice(done: Reproduction) -> str:
    return SIMULATED_NOTICE * done.is_simulated


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write_text(path: Path, text: str) -> None:
    with atomic_save(str(path), overwrite_part=True) as file:
        file.write(text.encode())
