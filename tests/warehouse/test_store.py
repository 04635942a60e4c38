import shutil
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

import warehouse.migrations
import warehouse.store
from warehouse import WarehouseError
from warehouse.publish import publish
from warehouse.store import Store


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    rename_index(store, "first")
    return store


def rename_index(store, name):
    with store.writing() as database:
        database.execute("UPDATE home SET index_name = ?", name)
    return publish(store)


def published_name(store):
    with duckdb.connect(store.published, read_only=True) as connection:
        return connection.sql("SELECT index_name FROM home").fetchall()[0][0]


@contextmanager
def analyst(store, read_only):
    """Another process with the file open. It is killed at the end, so its log is left behind."""
    script = (
        f"import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={read_only}); print(flush=True)\n"
        "for line in sys.stdin: print(c.execute(line).fetchall(), flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, store.published], **pipes) as process:
        process.stdout.readline()

        def ask(sql):
            print(sql, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield ask
        process.kill()


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_analyst_blocks_nothing_and_keeps_their_view(store, read_only):
    with analyst(store, read_only) as ask:
        for name in ("second", "third", "fourth"):
            rename_index(store, name)
            assert published_name(store) == name
        assert ask("SELECT index_name FROM home") == "[('first',)]"
    assert rename_index(store, "fifth") == []
    assert len(list((store.home / "editions").iterdir())) == 2


def test_what_an_analyst_writes_never_reaches_new_readers_and_is_not_lost(store):
    with analyst(store, read_only=False) as ask:
        ask("CREATE TABLE mine AS SELECT 42 AS answer")
        rename_index(store, "second")
        ask("UPDATE home SET index_name = 'tampered'")
        assert published_name(store) == "second"
    [kept] = rename_index(store, "third")
    assert published_name(store) == "third"
    with duckdb.connect(kept / "sitcast.duckdb") as connection:
        assert connection.sql("FROM mine").fetchall() == [(42,)]


def test_a_log_left_at_the_link_is_moved_away(store):
    stray = store.home / "sitcast.duckdb.wal"
    stray.write_bytes(b"from an old DuckDB")
    rename_index(store, "second")
    assert not stray.exists() and published_name(store) == "second"


def test_a_block_that_fails_changes_nothing(store):
    before = store.private.read_bytes()
    with pytest.raises(ZeroDivisionError), store.writing() as database:
        database.execute("DELETE FROM home")
        raise ZeroDivisionError
    assert store.private.read_bytes() == before


def test_a_home_carries_on_from_a_copy_of_the_published_file_alone(store, tmp_path_factory):
    restored = Store(tmp_path_factory.mktemp("restored"))
    shutil.copyfile(store.published, restored.published)
    with restored.reading() as database:
        assert database.value("SELECT index_name FROM home") == "first"
    assert rename_index(restored, "second") == []
    assert published_name(restored) == "second"


def tamper(file):
    with duckdb.connect(file) as connection:
        connection.execute("UPDATE home SET index_name = 'tampered'")


def kept_names(store):
    kept = (store.home / "analyst-changes").glob("*/sitcast.duckdb")
    return [duckdb.connect(file).sql("SELECT index_name FROM home").fetchall()[0][0] for file in kept]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:20_000]),
        lambda file: file.write_bytes(file.read_bytes().replace(b"first", b"fjrst")),
        lambda file: shutil.rmtree(file.parent),
    ],
)
def test_a_damaged_warehouse_recovers_and_neither_adopts_nor_loses_an_analysts_edit(store, damage):
    tamper(store.published)
    damage(store.private)
    for opening in (store.reading, store.writing):
        with opening() as database:
            assert database.value("SELECT index_name FROM home") == "first"
    publish(store), publish(store)
    assert published_name(store) == "first" and kept_names(store) == ["tampered"]


@pytest.mark.parametrize("loses_private", [False, True])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_home_copied_without_links(store, tmp_path_factory, loses_private, is_edited):
    copy = Store(shutil.copytree(store.home, tmp_path_factory.mktemp("copy") / "home"))
    if is_edited:
        tamper(copy.published)
    if loses_private:
        copy.private.unlink()
    with copy.writing():
        pass
    publish(copy)
    assert published_name(copy) == "first" and kept_names(copy) == ["tampered"] * is_edited


def test_a_home_may_have_any_name(tmp_path):
    store = Store(tmp_path / "a%41#b?c 'd'*")
    for name in ("first", "second"):
        rename_index(store, name)
    assert published_name(store) == "second" and list(tmp_path.iterdir()) == [store.home]


def test_a_trial_leaves_nothing(store, tmp_path):
    for each in (store, Store(tmp_path / "absent")):
        with each.trying() as database:
            database.execute("UPDATE home SET index_name = 'tried'")
    with store.reading() as database:
        assert database.value("SELECT index_name FROM home") == "first"
    assert not (tmp_path / "absent").exists()


def test_a_newer_format_is_refused_untouched(store):
    with store.writing() as database:
        database.execute("UPDATE home SET format_version = 99")
    before = store.private.read_bytes()
    for opening in (store.reading, store.writing):
        with pytest.raises(WarehouseError, match="format version 99"), opening():
            pass
    assert store.private.read_bytes() == before


@pytest.fixture
def next_format(monkeypatch):
    def with_step(sql):
        for module in (warehouse.store, warehouse.migrations):
            monkeypatch.setattr(module, "FORMAT_VERSION", warehouse.FORMAT_VERSION + 1)
        monkeypatch.setattr(warehouse.migrations, "_steps_after", lambda _: [f"{sql};"])

    return with_step


def test_an_older_format_is_read_as_new_and_upgraded_by_a_writer(store, next_format):
    next_format("UPDATE home SET index_name = index_name || ', upgraded'")
    for opening in (store.reading, store.writing, store.writing):
        with opening() as database:
            assert database.value("SELECT index_name FROM home") == "first, upgraded"


def test_a_migration_that_fails_half_way_changes_nothing(store, next_format):
    next_format("DROP TABLE runs; SELECT error('half way')")
    before = store.private.read_bytes()
    with pytest.raises(duckdb.Error, match="half way"), store.writing():
        pass
    assert store.private.read_bytes() == before


def test_someone_elses_file_is_left_alone(tmp_path):
    duckdb.connect(tmp_path / "sitcast.duckdb").execute("CREATE TABLE theirs (n INTEGER)").close()
    with pytest.raises(WarehouseError, match="not sitcast's"), Store(tmp_path).writing():
        pass


def test_the_file_is_in_the_storage_format_of_duckdb_1_0(store):
    assert int.from_bytes(store.published.read_bytes()[12:20], "little") == 64


def test_everything_has_a_comment(store):
    with store.reading() as database:
        for catalog in ("duckdb_tables()", "duckdb_views()", "duckdb_columns()"):
            comments = database.rows(f"SELECT comment FROM {catalog} WHERE NOT internal")
            assert comments and all(row["comment"] for row in comments)
