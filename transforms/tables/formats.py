"""Which kind of file this is, by its content. A new format is one more branch here."""

import re

from transforms import InputError
from transforms.tables.files import ZIP, File
from transforms.tables.grid import MAX_ROW_CHARACTERS, Grid, text_grids
from transforms.tables.keys import Reading
from transforms.tables.records import is_json, json_grid
from transforms.tables.workbooks import sheet_grids

_NO_TABLES = {
    rb"\xd0\xcf\x11\xe0": "is an old .xls or has a password. Save it as plain .xlsx or CSV.",
    rb"%PDF": "is a PDF, not a table. Reports are read by `backfill --folder`.",
    rb"PAR1": "is a Parquet file. Save it as CSV.",
    rb"(?s).{257}ustar": "is a tar archive. Unpack it.",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|title|meta|script|div|h1|p>|error)": (
        "is a web page or XML, not a table. It may be an error page or a sign-in page."
    ),
}


def grids_of(file: File, reading: Reading) -> list[Grid]:
    for mark, problem in _NO_TABLES.items():
        if re.match(mark, file.head):
            raise InputError(f"{file.name} {problem}")
    if file.head.startswith(ZIP):
        return sheet_grids(file, reading.sheet)
    with file.text() as stream:
        start = stream.read(MAX_ROW_CHARACTERS)
    return [json_grid(file, start, reading.records)] if is_json(start) else text_grids(file)
