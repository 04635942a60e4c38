import errno
import hashlib
import os

import pytest

from scrapers import ScrapeError
from scrapers.archive import Archive, Provenance
from tests.scrapers.scripted import NOW


def store(archive, issue, data):
    return archive.store(
        Provenance("report", f"http://127.0.0.1/{issue}.pdf", f"/{issue}", 2020, issue), data, NOW
    )


def test_a_saved_file_is_added_once_whatever_its_name(archive, tmp_path):
    for name in ["周报 1.txt", "copy.txt", "周报 1.txt"]:
        (tmp_path / name).write_bytes(b"report")
        archive.add_file(tmp_path / name, NOW)
    [report] = Archive(archive.folder).reports()
    assert (report.address, report.issue) == ((tmp_path / "周报 1.txt").as_uri(), None)
    assert report.sha256 == hashlib.sha256(b"report").hexdigest()
    with pytest.raises(ScrapeError, match=r"Cannot read.*absent"):
        archive.add_file(tmp_path / "absent", NOW)


def test_a_report_that_is_put_back_is_the_newest_again(archive):
    for data in [b"first", b"second", b"second", b"first"]:
        store(archive, 1, data)
    assert [archive.read(report.sha256) for report in archive.reports()] == [b"first", b"second", b"first"]


def test_damage_is_named(archive):
    sha256 = store(archive, 1, b"report").sha256
    archive.path_of(sha256).write_bytes(b"repork")
    with pytest.raises(ScrapeError, match="damaged"):
        archive.read(sha256)
    archive.path_of(sha256).unlink()
    with pytest.raises(ScrapeError, match="cannot be read"):
        archive.read(sha256)


def test_a_ledger_cut_at_any_byte_loses_at_most_its_last_line(archive):
    store(archive, 1, b"one")
    ledger = archive.folder / "ledger.jsonl"
    whole = ledger.stat().st_size
    store(archive, 2, b"two")
    written = ledger.read_bytes()
    for length in [*range(whole, len(written), 23), len(written) - 1]:
        ledger.write_bytes(written[:length])
        reopened = Archive(archive.folder)
        assert [report.issue for report in reopened.reports()] == [1]
        store(reopened, 2, b"two")
        store(reopened, 3, b"three")
        assert [report.issue for report in Archive(archive.folder).reports()] == [1, 2, 3]


def test_a_full_disk_leaves_no_half_file(archive, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    store(archive, 1, b"one")
    files = [path for path in archive.folder.rglob("*") if path.is_file()]
    with monkeypatch.context() as patch, pytest.raises(ScrapeError, match="No space left"):
        patch.setattr(os, "fsync", full)
        store(archive, 2, b"two")
    assert [path for path in archive.folder.rglob("*") if path.is_file()] == files
    store(archive, 2, b"two")
    assert len(archive.reports()) == 2


def test_a_report_is_viewable_under_its_suffix_even_after_it_was_mended(archive):
    sha256 = store(archive, 1, b"%PDF-1.4").sha256
    archive.viewable(sha256).write_bytes(b"%PDF-rot")
    store(archive, 1, b"%PDF-1.4")
    assert (archive.viewable(sha256).suffix, archive.viewable(sha256).read_bytes()) == (".pdf", b"%PDF-1.4")
    assert archive.viewable(store(archive, 2, b"<script>").sha256).suffix == ".txt"
    assert archive.viewable("0" * 64) == archive.path_of("0" * 64)
