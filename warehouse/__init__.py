"""The DuckDB file: schema, migrations, views, publishing, exports and the HTML report."""

FORMAT_VERSION = 2
SIMULATED_NOTICE = "SIMULATED sample data: not CNCERT's figures, and no evidence of accuracy."


class WarehouseError(Exception):
    """The warehouse cannot be read or written. The message names the cause and is shown as it is."""
