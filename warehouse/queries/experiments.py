"""What the paper's experiment reads, and where its scores go."""

import pandas as pd

from warehouse.database import Database


def weekly_index(database: Database) -> pd.DataFrame:
    return database.frame(
        "SELECT week_start, year, issue, sa, is_break, sa_paper, paper_coverage FROM situation"
    )


def store_experiment_scores(database: Database, rows: pd.DataFrame) -> None:
    """In place of the same models' earlier scores. Other models' stay, unless naive's show that the index has
    changed since, for then they cannot be compared."""
    database.execute("CREATE OR REPLACE TEMP TABLE scored AS FROM metrics LIMIT 0")
    database.append("scored", rows)
    database.execute(
        """
        DELETE FROM metrics WHERE protocol IN (
            SELECT protocol FROM metrics old JOIN scored new USING (model_id, protocol, metric)
            WHERE model_id = 'naive' AND metric = 'mse' AND abs(old.value - new.value) > 1e-12
        )
        """
    )
    database.upsert("metrics", rows, key=["model_id", "protocol"])
