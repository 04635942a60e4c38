"""Words for collecting and reading CNCERT's reports."""

import os

from flows.events.collect import (
    EarlierReadingKept,
    FileLeftOut,
    FolderTaken,
    NewestIssueUnusable,
    OtherReaderUsed,
    ReaderFailed,
    ReportsDownloaded,
    ReportsRead,
)
from flows.views import wording
from flows.views.terminal import counted


@wording.register
def _downloaded(event: ReportsDownloaded) -> str:
    return f"Downloaded {counted(event.downloaded, 'report')}; {event.failed} could not be had."


@wording.register
def _taken(event: FolderTaken) -> str:
    return f"Took {counted(event.files, 'file')} from {event.folder_name}."


@wording.register
def _left_out(event: FileLeftOut) -> str:
    return f"Left out {event.name}: {event.cause}"


@wording.register
def _read(event: ReportsRead) -> str:
    words = f"Read {counted(event.read, 'report')}; {event.refused} refused."
    if event.with_unread_labels:
        words += (
            f" In {event.with_unread_labels:,}, a label's figure could not be read:"
            " see `facts` where kind = 'unread'."
        )
    return words


@wording.register
def _kept(event: EarlierReadingKept) -> str:
    return f"{event.address} could not be read again, so its earlier reading stands. {event.detail}."


@wording.register
def _bug(event: ReaderFailed) -> str:
    where = f"\n{event.traceback}" if os.environ.get("SITCAST_DEBUG") else ""
    return f"{event.address} was not read. {event.detail}.{where}"


@wording.register
def _other_reader(event: OtherReaderUsed) -> str:
    return (
        f"A Dask worker's reader is version {event.theirs}, and this one's is {event.ours}. "
        "Its reports are read again on each run until the two have the same sitcast."
    )


@wording.register
def _newest(event: NewestIssueUnusable) -> str:
    return event.cause
