"""Pure functions on frames: the issue calendar, validation, the index, windows and scoring."""


class InputError(Exception):
    """A user's file or value cannot be used. The message names the place, the cause and the fix."""
