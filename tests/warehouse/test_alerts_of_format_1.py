import shutil
from pathlib import Path

import duckdb

from warehouse.queries import alerts

STORED_HOME = Path(__file__).parents[1] / "data" / "home-format-1.tar.xz"


def test_an_alert_left_in_doubt_is_offered_again_with_its_id(home):
    shutil.unpack_archive(STORED_HOME, home.folder, filter="data")
    with duckdb.connect(home.store.newest) as connection:
        connection.execute(
            """
            DELETE FROM alerts;
            INSERT INTO alerts VALUES
            ('outside_band:2021-08-30:phishing', 'outside_band', '2021-08-30', 'a', now(), 'sending', 'r'),
            ('high_index:2021-08-30', 'high_index', '2021-08-30', 'b', now(), 'sent', 'r'),
            ('overdue:2030-01-07', 'overdue', '2030-01-07', 'c', now(), 'sent', 'r')
            """
        )
    with home.store.writing() as database:
        [waiting] = alerts.pending_alerts(database)
        assert (waiting["alert_id"], waiting["taken_by"]) == ("outside_band:2021-08-30:phishing", [])
        assert not alerts.outdated_alerts(database)
        assert alerts.lasting_spells(database, "overdue") == {"cncert"}
        assert {row["target"] for row in database.rows("FROM alert_targets")} == {"sa", "phishing"}
