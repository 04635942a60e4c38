"""All SQL outside the schema, as typed functions of an open `Database`."""
