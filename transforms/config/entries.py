"""What the entries of `sitcast.toml` share, and those for series and indices."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from transforms import InputError
from transforms.tables.index_file import shares_of
from transforms.tables.series import series_name


def _country(code: str) -> str:
    from holidays.registry import EntityLoader

    if len(code) != 2 or code.upper() not in EntityLoader.get_country_codes():
        raise ValueError(f"{code!r} is no country whose holidays are known. Give two letters, such as DE")
    return code.upper()


Country = Annotated[str, AfterValidator(_country)]
SeriesName = Annotated[str, AfterValidator(series_name)]
Weight = Annotated[float, Field(gt=0, lt=1e12, strict=True)]


class Entry(BaseModel):
    # An address or a header may hold a key.
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class SeriesEntry(Entry):
    label: str | None = None
    was: Annotated[
        tuple[SeriesName, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
    ] = ()
    country: Country | None = None


class IndexEntry(Entry):
    weights: dict[str, Weight] = Field(min_length=1)

    @field_validator("weights")
    @classmethod
    def _as_shares(cls, given: dict[str, float]) -> dict[str, float]:
        try:
            return shares_of(given)
        except InputError as error:
            raise ValueError(str(error)) from None
