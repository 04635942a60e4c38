import os
import random
import tarfile
from datetime import timedelta

import pytest

from scrapers import ScrapeError, blobs
from scrapers.feeds.files import keep_file
from tests.scrapers.scripted import NOW

DAY = timedelta(days=1)


@pytest.fixture
def keep(archive, tmp_path):
    def keep(data, name="a.csv", source="team"):
        (tmp_path / name).write_bytes(data)
        return keep_file(source, tmp_path / name, archive, NOW).sha256

    return keep


def size_of(archive):
    return sum(path.stat().st_size for path in archive.folder.rglob("*") if path.is_file())


def listing(rows):
    draw = random.Random(0)
    lines = [f"{NOW + n * DAY / 5},{draw.randbytes(20).hex()},Malware C&C\n" for n in range(rows)]
    return "".join([f"# Last updated: {rows}\n", *reversed(lines)]).encode()


def test_a_file_is_read_again_only_if_it_changed(archive, tmp_path, keep, monkeypatch):
    path, first = tmp_path / "a.csv", keep(b"one")
    with monkeypatch.context() as patch:
        patch.setattr(archive, "store_version", None)
        again = keep_file("team", path, archive, NOW + DAY)
    assert (again.sha256, again.address, again.fetched_at, again.checked_at) == (
        first,
        "a.csv",
        NOW,
        NOW + DAY,
    )
    before = path.stat()
    path.write_bytes(b"two")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with archive.unpacked(keep_file("team", path, archive, NOW).sha256, "a.csv") as copy:
        assert (copy.name, copy.read_bytes(), copy.is_relative_to(archive.folder)) == ("a.csv", b"two", True)
    assert not copy.exists()
    with pytest.raises(ScrapeError, match=r"Cannot read.*absent"):
        keep_file("team", tmp_path / "absent", archive, NOW)


def test_versions_of_incompressible_rows_cost_what_they_add(archive, keep):
    versions = [listing(3000 + 10 * day) for day in range(12)]
    kept = [keep(data, f"export-{day}.csv") for day, data in enumerate(versions)]
    assert [archive.read(sha256) for sha256 in kept] == versions
    assert size_of(archive) < 2 * 3000 * 20


def test_a_damaged_base_is_named_and_its_versions_can_be_kept_again(archive, keep):
    base, second = keep(listing(1000)), keep(listing(1001))
    archive.path_of(base).with_suffix(".zst").write_bytes(b"rot")
    with pytest.raises(ScrapeError, match=f"{base[:12]} is damaged"):
        archive.read(second)
    assert archive.read(keep(listing(1001))) == listing(1001)


def test_large_small_and_empty_files_follow_one_another(archive, keep, monkeypatch):
    monkeypatch.setattr(blobs, "MAX_DELTA_BYTES", 10_000)
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 1000)
    for data in [listing(500), listing(100), b"", listing(100), listing(101), listing(501), listing(500)]:
        assert archive.read(keep(data)) == data


def test_thirty_weeks_of_real_feeds_take_little_room(shared, archive, keep):
    with tarfile.open(shared / "feeds" / "mondays-2025.tar.xz") as mondays:
        for member in mondays:
            if member.isfile():
                data, name = mondays.extractfile(member).read(), member.name.rpartition("/")[2]
                assert archive.read(keep(data, name, source=name)) == data
    assert size_of(archive) < 2 << 20
