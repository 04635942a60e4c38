"""One home has one origin and one index, so that simulated figures never mix with real ones."""

from collections.abc import Mapping

import pandas as pd

from flows import FlowError
from flows.runtime.home import Home
from transforms.vocabulary import CNCERT_INDEX_NAME, CNCERT_WEIGHTS, INDEX_TARGET
from warehouse.database import Database

ORIGINS = {"cncert": "CNCERT's reports", "sample": "simulated sample reports", "imported": "imported figures"}


def check_origin(database: Database, origin: str) -> None:
    if (held := database.value("SELECT origin FROM home")) not in (None, origin):
        hint = " To mend single counts, use corrections.csv in the home." if origin == "imported" else ""
        raise FlowError(
            f"This home holds {ORIGINS[held]}, and cannot take {ORIGINS[origin]}. "
            f"Name another home with --home.{hint}"
        )


def set_origin(database: Database, origin: str) -> None:
    check_origin(database, origin)
    database.execute("UPDATE home SET origin = ?", origin)


def claim_for_reports(home: Home, simulated: bool) -> None:
    with home.store.writing() as database:
        set_origin(database, "sample" if simulated else "cncert")
        set_index(database, CNCERT_INDEX_NAME, CNCERT_WEIGHTS)


def index_weights(database: Database) -> dict[str, float]:
    return {row["indicator"]: row["weight"] for row in database.rows("FROM index_weights")}


def check_index(database: Database, weights: Mapping[str, float]) -> None:
    if (held := index_weights(database)) and held != weights:
        raise FlowError(
            f"This home's index is “{database.value('SELECT index_name FROM home')}”, which has other "
            "weights. Its forecasts and scores belong to it, so name another home with --home."
        )


def set_index(database: Database, name: str, weights: Mapping[str, float]) -> None:
    check_index(database, weights)
    database.execute("UPDATE home SET index_name = ?", name)
    members = pd.DataFrame(weights.items(), columns=["indicator", "weight"])
    database.replace("index_members", members.assign(index_name=name))
    database.replace("indices", pd.DataFrame({"index_name": [name], "target": [INDEX_TARGET]}))
