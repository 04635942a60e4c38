"""Every model by name. A model's code, and torch with it, loads only when it is built."""

from models import ModelError
from models.forecasters.interface import Model

PAPER_MODELS = ("maml-bigru", "bigru", "gru", "lstm", "attention-gru", "ais-lstm", "tcn", "bp")
MODEL_NAMES = ("default", "naive", *PAPER_MODELS, "elman")


def build_model(name: str, *, seed: int = 0, device: str = "cpu") -> Model:
    if name == "default":
        from models.forecasters.default.forecaster import DefaultForecaster

        return DefaultForecaster(seed=seed, device=device)
    if name == "naive":
        from models.forecasters.naive import NaiveForecaster

        return NaiveForecaster()
    if name == "elman":
        from models.forecasters.elman import ElmanForecaster

        return ElmanForecaster(seed=seed, device=device)
    if name in PAPER_MODELS:
        from models.forecasters.paper import PaperForecaster

        return PaperForecaster(name, seed=seed, device=device)
    raise ModelError(f"There is no model named {name!r}. Choose from: {', '.join(MODEL_NAMES)}.")
