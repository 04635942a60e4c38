"""The faults of a file that a delivery's checks tell apart. Any other is a plain `InputError`."""

from transforms import InputError


class NoRows(InputError):
    """The file is empty, or has only a header."""


class MissingColumn(InputError):
    """A column that the keys name, or that any such table needs, is not there."""


class BadDate(InputError):
    """A date cannot be read, or can be read in two ways."""
