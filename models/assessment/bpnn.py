"""A back-propagation network that learns a score from 0 to 1: sigmoid units in one hidden layer.

The back-propagated derivatives drive Levenberg-Marquardt steps, of which so small a network needs only tens.
MacKay's evidence rule sets the weight decay, so no rows are held back for early stopping. Networks of one
size train side by side, along a first axis.
"""

import numpy as np
from scipy.special import expit

from models.forecasters.interface import Floats, Weights

HIDDEN_SIZES = tuple(round(np.sqrt(4 + 1)) + a for a in range(1, 11))
FOLDS = 4
RESTARTS = 5
EPOCHS = 60
TRIAL_EPOCHS = 25
MAX_TRIAL_ROWS = 160
MAX_ROWS = 2000
REACH = 0.5  # how far past the trained range, as a share of it, a reading is followed before it is held
SKEWED = 0.8


def train(readings: Floats, scores: Floats, seed: int = 0) -> Weights:
    """[row, reading] and [row]. The scale of skewed readings and the hidden size are chosen on validation."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(scores))[:MAX_ROWS]
    scalings = _scalings(readings)
    inputs, scores = np.array([_scaled(each, readings[rows]) for each in scalings]), scores[rows]
    trial = slice(MAX_TRIAL_ROWS)
    scaling = int(np.argmin(_validation_errors(inputs[:, trial], scores[trial], HIDDEN_SIZES[2], random)))
    chosen = inputs[scaling : scaling + 1]
    errors = [_validation_errors(chosen[:, trial], scores[trial], size, random)[0] for size in HIDDEN_SIZES]
    size = HIDDEN_SIZES[int(np.argmin(errors))]
    everything = np.ones((RESTARTS, len(scores)))
    parameters = _fit(chosen.repeat(RESTARTS, axis=0), scores, everything, size, EPOCHS, random)
    return scalings[scaling] | {"parameters": parameters}


def predict(weights: Weights, readings: Floats) -> Floats:
    """The mean of the restarts' scores; NaN where a reading is unknown."""
    return _forward(weights["parameters"], _scaled(weights, readings)[None])[0].mean(axis=0)


def hidden_units(weights: Weights) -> int:
    return (weights["parameters"].shape[1] - 1) // (len(weights["low"]) + 2)


def linear_fit(readings: Floats, scores: Floats, new_readings: Floats) -> Floats:
    """The baseline: least squares on the same min-max scaled readings."""
    scaling = _scalings(readings)[0]
    coefficients = np.linalg.lstsq(_scaled(scaling, readings), scores)[0]
    return (_scaled(scaling, new_readings) @ coefficients).clip(0, 1)


def _scalings(readings: Floats) -> list[Weights]:
    """Plain min-max, and the same with skewed readings bent towards a logarithm, half way and wholly."""
    low, span = readings.min(axis=0), np.ptp(readings, axis=0)
    shares = (readings - low) / np.where(span > 0, span, 1)
    centred = shares - shares.mean(axis=0)
    skewed = (centred**3).mean(axis=0) > SKEWED * centred.std(axis=0) ** 3
    # log(1 + bend * share) with this bend takes the median to the middle of the range.
    median = np.median(shares, axis=0).clip(1e-3, 0.45)
    bend = np.where(skewed, (1 - 2 * median) / median**2, 0.0)
    bends = [0 * bend, np.sqrt(bend), bend] if skewed.any() else [bend]
    return [{"low": low, "span": span, "bend": each} for each in bends]


def _scaled(scaling: Weights, readings: Floats) -> Floats:
    """[row, reading + 1]: from -1 to 1 over the trained range, 0 if it was constant, then 1 for the bias."""
    span, bend = scaling["span"], np.maximum(scaling["bend"], 1e-9)
    shares = (readings - scaling["low"]) / np.where(span > 0, span, 1)
    bent = (np.log1p(bend * shares.clip(0)) + bend * shares.clip(max=0)) / np.log1p(bend)
    return np.column_stack([(2 * bent.clip(-REACH, 1 + REACH) - 1) * (span > 0), np.ones(len(readings))])


def _validation_errors(inputs: Floats, scores: Floats, size: int, random: np.random.Generator) -> Floats:
    """The mean absolute error on held-out folds, for each scaling of [scaling, row, input]."""
    held_out = np.tile(np.arange(len(scores)) % FOLDS == np.arange(FOLDS)[:, None], (len(inputs), 1))
    repeated = inputs.repeat(FOLDS, axis=0)
    outputs, _ = _forward(_fit(repeated, scores, 1.0 - held_out, size, TRIAL_EPOCHS, random), repeated)
    return (np.abs(outputs - scores) * held_out).reshape(len(inputs), -1).sum(axis=1) / len(scores)


def _layers(parameters: Floats, width: int) -> tuple[Floats, Floats, Floats]:
    """[network, input, unit], [network, unit] and the output's bias, from each network's one vector."""
    size = (parameters.shape[1] - 1) // (width + 1)
    return (
        parameters[:, : width * size].reshape(-1, width, size),
        parameters[:, -size - 1 : -1],
        parameters[:, -1:],
    )


def _forward(parameters: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """Outputs and hidden activity. The sigmoids are centred on zero, so that weight decay has no side."""
    first, second, bias = _layers(parameters, inputs.shape[-1])
    hidden = np.tanh(inputs @ first)  # 2 * sigmoid(2x) - 1
    return expit((hidden @ second[..., None])[..., 0] + bias), hidden


def _jacobian(parameters: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """Outputs, and by back-propagation each one's derivatives: [network, row, parameter]."""
    outputs, hidden = _forward(parameters, inputs)
    at_output = (outputs * (1 - outputs))[..., None]
    at_hidden = at_output * _layers(parameters, inputs.shape[-1])[1][:, None] * (1 - hidden**2)
    first = (inputs[..., None] * at_hidden[:, :, None]).reshape(*outputs.shape, -1)
    return outputs, np.concatenate([first, at_output * hidden, at_output], axis=-1)


def _fit(
    inputs: Floats, scores: Floats, used: Floats, size: int, epochs: int, random: np.random.Generator
) -> Floats:
    """[network, parameter]. Each minimises its summed squared error on its `used` rows, plus decay."""
    count = (inputs.shape[-1] + 1) * size + 1
    parameters, identity = random.normal(0, 0.4, (len(inputs), count)), np.eye(count)
    decay, damping = np.full(len(inputs), 1e-3), np.full(len(inputs), 0.1)

    def errors_of(outputs: Floats) -> Floats:
        return (((scores - outputs) * used) ** 2).sum(axis=1)

    for epoch in range(epochs):
        outputs, slopes = _jacobian(parameters, inputs)
        slopes *= used[..., None]
        curvature, error, norm = slopes.mT @ slopes, errors_of(outputs), (parameters**2).sum(axis=1)
        if epoch % 5 == 4:
            inverse = np.linalg.inv(curvature + decay[:, None, None] * identity)
            settled = count - decay * np.trace(
                inverse, axis1=1, axis2=2
            )  # parameters that the data pins down
            decay = (settled / norm * error / np.maximum(used.sum(axis=1) - settled, 1)).clip(1e-7, 1)
        downhill = slopes.mT @ (scores - outputs)[..., None] - (decay[:, None] * parameters)[..., None]
        trial = (
            parameters
            + np.linalg.solve(curvature + (decay + damping)[:, None, None] * identity, downhill)[..., 0]
        )
        better = errors_of(_forward(trial, inputs)[0]) + decay * (trial**2).sum(axis=1) < error + decay * norm
        parameters = np.where(better[:, None], trial, parameters)
        damping = (damping * np.where(better, 0.3, 5)).clip(1e-9, 1e6)
    return parameters
