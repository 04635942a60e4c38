import multiprocessing
import subprocess
import sys
import zlib

from scrapers.cncert.facts import Refusal
from scrapers.cncert.reader import pool, read_report, read_reports, report
from tests.scrapers.typesetting import typeset
from tests.scrapers.wording import draft

REPORT = "网络安全信息与动态周报 2016年第12期\n境内被篡改网站数量为413个。".encode()


def test_a_file_that_hangs_the_pdf_library_costs_only_itself():
    stream = zlib.compress(b"q Q " * 20_000_000, 1)
    endless = (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n"
        b"%s\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%%%EOF" % (len(stream), stream)
    )
    assert read_reports([endless], max_seconds=0.1)[0].code == "too_slow"
    assert read_report(typeset(draft(1), 1)).issue == draft(1).issue


def test_a_killed_reader_is_replaced():
    pool.stop_readers()
    others = set(multiprocessing.active_children())
    reading = read_report(REPORT)
    [reader] = set(multiprocessing.active_children()) - others
    reader.kill()
    reader.join()
    assert read_report(REPORT) == reading


def test_a_bug_is_called_a_bug_and_keeps_its_traceback(monkeypatch):
    monkeypatch.setattr(report, "read_title", lambda *_: [][0])
    outcome = pool._read(REPORT, 30)
    assert isinstance(outcome, Refusal) and outcome.code == "reader_bug"
    assert "IndexError" in outcome.detail and "in _read_markup" in outcome.traceback


def test_a_script_without_a_main_guard_runs_once_even_as_a_daemon(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing\nfrom scrapers.cncert.reader import read_report\n"
        f"multiprocessing.current_process().daemon = True\nprint('start')\n"
        f"print(read_report({REPORT!r}).issue)"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("start\n12\n", "")
