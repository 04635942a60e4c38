"""Each group's BPNN: tested on the latest of its examples, trained on all of them, and kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from models.assessment import bpnn
from models.forecasters.interface import Floats, Weights
from models.nn.weight_files import code_digest, digest, read_weights, write_weights

LEARNT_PERCENT = 70
TESTED = ("bpnn", "linear fit")


@dataclass(frozen=True)
class KeptBpnns:
    """Under each name in TESTED, a group's weights also hold that model's guesses at its last examples."""

    weights: dict[str, Weights]
    were_trained: bool
    damaged: Path | None = None


def kept_bpnns(examples: Mapping[str, tuple[Floats, Floats]], folder: Path) -> KeptBpnns:
    """`examples` has each group's readings and scores, in order of time."""
    parts = [
        group.encode() + readings.tobytes() + scores.tobytes()
        for group, (readings, scores) in examples.items()
    ]
    path = folder / f"{digest([*parts, code_digest(__file__).encode()])[:20]}.safetensors"
    if (stored := read_weights(path)) is not None:
        weights: dict[str, Weights] = {group: {} for group in examples}
        for key, array in stored.items():
            group, name = key.split("/")
            weights[group][name] = array
        return KeptBpnns(weights, were_trained=False)
    damaged = path if path.exists() else None
    weights = {group: _train(*own) for group, own in examples.items()}
    write_weights(
        {f"{group}/{name}": array for group, own in weights.items() for name, array in own.items()}, path
    )
    for stale in set(folder.iterdir()) - {path}:
        stale.unlink()
    return KeptBpnns(weights, were_trained=True, damaged=damaged)


def _train(readings: Floats, scores: Floats) -> Weights:
    cut = len(scores) * LEARNT_PERCENT // 100
    guesses = (
        bpnn.predict(bpnn.train(readings[:cut], scores[:cut]), readings[cut:]),
        bpnn.linear_fit(readings[:cut], scores[:cut], readings[cut:]),
    )
    return bpnn.train(readings, scores) | dict(zip(TESTED, guesses, strict=True))
