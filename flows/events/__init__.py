"""What stages report, as data, a module for each subject. `flows.views` has the words for them."""


class Event:
    """Something that a run did or found. Each kind is a frozen dataclass.

    `is_failure` marks a part of the work that failed alone: the rest goes on, and the run ends as failed.
    """

    is_failure = False
