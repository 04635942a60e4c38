"""What collecting and reading CNCERT's reports found."""

from dataclasses import dataclass

from flows.events import Event


@dataclass(frozen=True)
class ReportsDownloaded(Event):
    downloaded: int  # new or replaced
    failed: int


@dataclass(frozen=True)
class FolderTaken(Event):
    folder_name: str
    files: int


@dataclass(frozen=True)
class FileLeftOut(Event):
    """It could not be loaded, so whatever was read from it before still stands."""

    name: str
    cause: str


@dataclass(frozen=True)
class ReportsRead(Event):
    read: int
    refused: int
    with_unread_labels: int


@dataclass(frozen=True)
class EarlierReadingKept(Event):
    address: str
    detail: str  # why it could not be read again


@dataclass(frozen=True)
class ReaderFailed(Event):
    """A bug in the reader, which is kept to the one file."""

    address: str
    detail: str
    traceback: str


@dataclass(frozen=True)
class OtherReaderUsed(Event):
    """A Dask worker has another version of sitcast."""

    theirs: str
    ours: str


@dataclass(frozen=True)
class NewestIssueUnusable(Event):
    """The newest listed issue could not be downloaded, or was refused."""

    year: int
    issue: int
    was_downloaded: bool
    code: str
    detail: str

    is_failure = True
    source_name = "cncert"

    @property
    def cause(self) -> str:
        """One sentence, which `status` and alerts repeat."""
        outcome = "its report is refused" if self.was_downloaded else "could not be had"
        return f"{self.year} no. {self.issue} is listed, but {outcome} ({self.code}). {self.detail}"
