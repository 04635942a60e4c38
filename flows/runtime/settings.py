"""Settings, from SITCAST_* environment variables."""

from typing import Annotated, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import NoDecode, SettingsConfigDict

from flows import FlowError
from flows.alerts.settings import AlertSettings
from models.forecasters.registry import MODEL_NAMES

CNCERT_SITE = "https://www.cert.org.cn"


class Settings(AlertSettings):
    model_config = SettingsConfigDict(env_prefix="SITCAST_", env_ignore_empty=True, hide_input_in_errors=True)

    site: str = CNCERT_SITE
    models: Annotated[tuple[str, ...], NoDecode] = ("default", "naive", "maml-bigru", "elman")
    device: str = Field(default="cpu", pattern=r"^(cpu|mps|cuda(:\d+)?)$")
    lang: Literal["en", "zh"] = "en"
    dask_address: str | None = None

    @field_validator("models", mode="before")
    @classmethod
    def _known_models_and_naive(cls, given: str | tuple[str, ...]) -> tuple[str, ...]:
        names = given.replace(",", " ").split() if isinstance(given, str) else given
        if unknown := set(names) - set(MODEL_NAMES):
            raise ValueError(f"no model is named {min(unknown)}; choose from {', '.join(MODEL_NAMES)}")
        return tuple(dict.fromkeys([*names, "naive"]))


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise FlowError(f"SITCAST_{str(first['loc'][0]).upper()} cannot be used: {first['msg']}.") from None
