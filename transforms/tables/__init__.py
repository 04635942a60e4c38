"""Users' files, read as they are really saved. Every table goes through `table.read_table`."""
