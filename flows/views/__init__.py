"""All that the terminal says, a module for each subject. Importing one loads no heavy library."""

from functools import singledispatch
from importlib import import_module

from flows.events import Event


@singledispatch
def wording(event: Event) -> str:
    """The view named as an event's module registers its words: `@wording.register`."""
    raise NotImplementedError(f"{type(event).__name__} has no wording")


def describe(event: Event) -> str:
    import_module(type(event).__module__.replace(".events.", ".views."))
    return wording(event)
