"""The DuckDB file: schema, migrations, views, publishing, exports and the HTML report."""


class WarehouseError(Exception):
    """The warehouse cannot be read or written. The message names the cause and is shown as it is."""
