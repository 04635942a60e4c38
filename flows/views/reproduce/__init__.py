"""What `reproduce` says, and the tables, figures and files that it makes."""

from flows.events.reproduce import ExperimentsRun
from flows.views import wording


@wording.register
def _(event: ExperimentsRun) -> str:
    return f"Ran {', '.join(event.names)} with {', '.join(event.models)}."
