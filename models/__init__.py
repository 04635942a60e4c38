"""Arrays in, forecasts out: networks, MAML, baselines, the backtest and metrics."""


class ModelError(Exception):
    """A model cannot do what was asked. The message names the cause and is shown as it is."""


class TooLittleHistory(ModelError):
    """There are too few known weeks to train or forecast. The message says how many are needed."""
