"""`ocrtet read --out` through kills, second runs and changes of the server."""

import asyncio
import json
import os
import pty
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet.system.files import sha256_of
from ocrtet.weights.on_demand import SEND_AGAIN
from ocrtet_cli.reading import inputs
from ocrtet_cli.reading.journal import open_journal, remove_stale_journals
from ocrtet_cli.reading.report import REPORT
from ocrtet_client import Line, Page, PageWarning
from ocrtet_client.page_ranges import select_pages
from ocrtet_client.streams import PageStream
from running import OCRTET, wait_for
from support.in_process import run_ocrtet
from support.pdfs import pdf, text

BOX = (60, 70), (300, 70), (300, 110), (60, 110)


def page_of(number, words, **more):
    line = Line(text=words, confidence=1, box=BOX, block=0, words=[])
    return Page(number=number, width=612, height=792, dpi=72, angle=0, text=words, lines=[line], **more)  # fmt: skip


class Gateway(ThreadingHTTPServer):
    """A stand-in that reads every page as `word` and its number. `word` sets the fingerprint."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.word, self.count, self.more, self.has_fingerprint = "secret", 1, {}, True
        self.sent, self.before_page = [], lambda number: None
        self.uploads, self.most_pages = 0, 100

    def handle_error(self, *_):
        pass  # callers are killed on purpose


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.server.has_fingerprint else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"fingerprint": self.server.word.encode().hex()}).encode())

    def do_POST(self):
        gateway, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("X-Page-Count", str(gateway.count))
        self.end_headers()
        if b"broken" in body:
            problem = {"status": 422, "code": "damaged_file", "detail": "It is torn."}
            return self.wfile.write(json.dumps({"error": problem}).encode() + b"\n")
        gateway.uploads += 1
        numbers = select_pages(httpx.URL(self.path).params["pages"], gateway.count, 100)
        for index, number in enumerate(numbers):
            if index == gateway.most_pages:
                problem = {"status": 504, "code": "timed_out", "detail": "It took too long."}
                return self.wfile.write(json.dumps({"error": problem}).encode() + b"\n")
            gateway.before_page(number)
            gateway.sent.append(number)
            page = page_of(number, f"{gateway.word} {number}", **gateway.more)
            self.wfile.write(page.model_dump_json().encode() + b"\n")
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.pdf").write_bytes(b"one")
    with Gateway() as gateway:
        monkeypatch.setenv("OCRTET_URL", gateway.url)
        threading.Thread(target=gateway.serve_forever, args=[0.02], daemon=True).start()
        yield gateway
        gateway.shutdown()


def read(*flags, status=0):
    done = run_ocrtet("read", "in", "--out", "out", *flags)
    assert done.exit_code == status, done.stderr
    return done.stderr


def files_in(folder):
    return {x.name: x.read_bytes() for x in folder.rglob("*") if x.is_file() and x.name != REPORT}


def report_in(folder):
    rows = [json.loads(row) for row in (folder / REPORT).read_bytes().splitlines()]
    assert len({row["file"] for row in rows}) == len(rows)
    return {row["file"]: row for row in rows}


def all_pages(word, count):
    return "\f".join(f"{word} {n + 1}" for n in range(count)).encode() + b"\n"


def started(log):
    with log.open("wb") as file:
        return subprocess.Popen([*OCRTET, "read", "in", "--out", "out"], stderr=file)


def held_at(gateway, number):
    """Pause the gateway before a page. One event says that it got there, the other releases it."""
    reached, go_on = threading.Event(), threading.Event()
    gateway.before_page = lambda n: n == number and (reached.set(), go_on.wait(60))
    return reached, go_on


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_second_run_waits_and_takes_over_where_the_first_ends(gateway, tmp_path, is_killed):
    gateway.count = 40
    reached, go_on = held_at(gateway, 22)
    with started(tmp_path / "first") as first:
        assert reached.wait(60)
        with started(tmp_path / "second") as second:
            wait_for(lambda: b"Waiting for another run" in (tmp_path / "second").read_bytes(), 60)
            if is_killed:
                first.kill()
            go_on.set()
    assert (first.returncode, second.returncode) == (-9 * is_killed, 0)
    assert files_in(tmp_path / "out") == {"a.pdf.txt": all_pages("secret", 40)}
    assert gateway.sent.count(1) == 1


def test_after_a_change_of_server_nothing_of_the_old_reading_is_left(gateway, tmp_path):
    out, gateway.count = tmp_path / "out", 6
    read()
    (tmp_path / "in/b.pdf").write_bytes(b"two")
    reached, go_on = held_at(gateway, 6)
    with started(tmp_path / "log") as run:
        assert reached.wait(60)
        run.kill()
    (journal,) = out.glob(".*.partial")
    journal.with_suffix(".0123abcd.part").write_bytes(b"secret, half written")
    (out / f".{'0' * 16}.partial").write_bytes(journal.read_bytes())  # of a file that is gone
    go_on.set()
    gateway.word = "masked"
    read("--format", "text,json")
    assert sorted(files_in(out)) == ["a.pdf.json", "a.pdf.txt", "b.pdf.json", "b.pdf.txt"]
    assert not any(b"secret" in path.read_bytes() for path in out.iterdir())


def test_a_change_in_the_middle_of_a_file_reaches_the_files_before_it(gateway, tmp_path):
    (tmp_path / "in/b.pdf").write_bytes(b"two")
    gateway.count = 4
    gateway.before_page = lambda _: len(gateway.sent) == 6 and setattr(gateway, "word", "masked")
    read("--jobs", 1)
    assert list(files_in(tmp_path / "out").values()) == [all_pages("masked", 4)] * 2


@pytest.mark.parametrize(("most_pages", "uploads"), [(100, range(1, 8)), (20, range(8, 50))])
def test_a_long_file_is_uploaded_few_times(gateway, tmp_path, monkeypatch, most_pages, uploads):
    """Each page takes three seconds. In the second case the server ends a request after a minute."""
    gateway.count, gateway.most_pages, arrived, parse = 150, most_pages, [], PageStream.parse

    def counted(stream, chunk):
        for page in parse(stream, chunk):
            arrived.append(page)
            yield page

    monkeypatch.setattr(PageStream, "parse", counted)
    clock = SimpleNamespace(monotonic=lambda: 3 * len(arrived))
    monkeypatch.setattr("ocrtet_cli.reading.server.time", clock)
    read()
    assert files_in(tmp_path / "out") == {"a.pdf.txt": all_pages("secret", 150)}
    assert gateway.uploads in uploads


def test_a_server_that_never_settles_gives_no_result(gateway, tmp_path):
    gateway.before_page = lambda _: setattr(gateway, "word", gateway.word + "x")
    assert "keeps changing" in read(status=1) and files_in(tmp_path / "out") == {}


def test_only_a_result_that_the_report_lists_for_this_file_and_server_counts(gateway, tmp_path):
    def is_read():
        gateway.sent.clear()
        read()
        return bool(gateway.sent)

    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.pdf.txt").write_text("of unknown origin")
    os.utime(tmp_path / "in/a.pdf", (5, 5))
    assert is_read()
    (tmp_path / "in/a.pdf").chmod(0o600)
    assert not is_read()
    (tmp_path / "in/a.pdf").write_bytes(b"two")  # as large, and as old
    os.utime(tmp_path / "in/a.pdf", (5, 5))
    assert is_read()


def test_a_file_that_was_only_touched_is_hashed_once(gateway, tmp_path, monkeypatch):
    read()
    os.utime(tmp_path / "in/a.pdf", (5, 5))
    hashed = []
    monkeypatch.setattr(inputs, "sha256_of", lambda path: hashed.append(path) or sha256_of(path))
    read("--format", "text,json")
    assert len(hashed) == 1


def test_without_a_fingerprint_nothing_is_read_or_taken_as_done(gateway):
    read()
    gateway.has_fingerprint = False
    assert "answered 404 to GET /fingerprint" in read(status=1) and gateway.sent == [1]


def test_results_are_printed_in_order_and_a_bad_file_stops_no_other(gateway, tmp_path):
    for number in range(40):
        (tmp_path / f"in/b{number:02}.pdf").write_bytes(b"broken" if number == 7 else b"fine")
    gateway.before_page = lambda _: setattr(gateway, "more", {"model": str(len(gateway.sent))})
    done = run_ocrtet("read", "in", "--format", "ndjson", "--jobs", 1)
    assert done.exit_code == 1 and "1 of 41 files could not be read" in done.stderr
    assert [json.loads(row)["model"] for row in done.stdout.splitlines()] == list(map(str, range(40)))  # fmt: skip


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--format", "text,pdf"], 2, "Several formats cannot share standard output"),
        (["--format", "docx"], 2, "'docx' is not one of text"),
        (["--pdfa"], 2, "--pdfa is for --format pdf"),
        (["--min-confidence", 2], 2, "--min-confidence 2.0: Input should be less than or equal to 1"),
        (["--x-tenant"], 2, "requires an argument"),
        (["--pages", "3-1"], 1, "--pages: write ascending numbers"),
        (["--pages", "1,5"], 1, "Page 5 was asked for, and the file has 1"),
        (["--out", "in"], 1, "give them their own folder"),
    ],
)  # fmt: skip
def test_a_wrong_flag_is_explained(gateway, flags, status, words):
    done = run_ocrtet("read", "in", *flags)
    assert (done.exit_code, done.stdout) == (status, "") and words in done.stderr


def test_the_report_keeps_the_entries_of_skipped_files(gateway, tmp_path):
    odd = os.fsdecode(b"caf\xe9\n.pdf")
    for name in (odd, "notes.txt", ".hidden.png", "bad.pdf"):
        (tmp_path / "in" / name).write_bytes(b"broken" if name == "bad.pdf" else b"fine")
    (tmp_path / "in/link").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "in/pipe.png")
    gateway.more = {"warnings": [PageWarning(code="unreadable_text", detail="Scan it again.")]}
    read(status=1)
    with (tmp_path / "out" / REPORT).open("ab") as file:
        file.write(b'{"file": "cut sh')
    said, report = read(status=1), report_in(tmp_path / "out")
    left_out = [".hidden.png", "link", "notes.txt", "pipe.png"]
    assert "Skipping 2" in said and REPORT in said
    assert all(f"Left out in/{name}. " in said for name in left_out)
    assert [name for name, row in report.items() if row["status"] == "left_out"] == left_out
    assert report["bad.pdf"]["error"] == {"code": "damaged_file", "detail": "It is torn."}
    assert [(x["code"], x["pages"]) for x in report[odd]["warnings"]] == [("unreadable_text", [1])]
    assert "secret" not in str(report)
    (tmp_path / "in/bad.pdf").unlink()
    gateway.word, gateway.more = "masked", {}
    read("--format", "json")
    report = report_in(tmp_path / "out")
    assert "bad.pdf" not in report
    assert (report["a.pdf"]["warnings"], report["a.pdf"]["outdated"]) == ([], ["a.pdf.txt"])


def test_no_input_is_overwritten(gateway, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "in")
    (tmp_path / "in/a.pdf.txt").write_bytes(b"an original")
    done = run_ocrtet("read", "a.pdf", "a.pdf.txt", "--out", ".", "--force")
    assert done.exit_code == 1 and "would overwrite" in done.stderr
    assert (tmp_path / "in/a.pdf.txt").read_bytes() == b"an original"


def test_a_pdf_is_masked_where_the_server_says(gateway, tmp_path):
    (tmp_path / "in/a.pdf").write_bytes(pdf(text("secret 1")))
    gateway.word, gateway.more = "******", {"redactions": [BOX]}
    read("--format", "pdf")
    page = pdfium.PdfDocument(tmp_path / "out/a.pdf.pdf")[0]
    assert "secret" not in page.get_textpage().get_text_range()
    assert np.ptp(page.render().to_numpy()[75:105, 65:295, :3]) == 0


def test_a_signed_pdf_gets_its_other_formats_and_is_not_read_twice(gateway, tmp_path):
    def sign(document):
        signature = pikepdf.Dictionary(ByteRange=[0, 1, 2, 3], Contents=b"x")
        field = pikepdf.Dictionary(FT=pikepdf.Name.Sig, T="a", V=document.make_indirect(signature))
        document.Root.AcroForm = pikepdf.Dictionary(Fields=[document.make_indirect(field)])

    (tmp_path / "in/a.pdf").write_bytes(pdf("", "", change=sign))
    out, gateway.count = tmp_path / "out", 2
    assert "--break-signature" in read("--format", "pdf,hocr", status=1)
    assert [x.name for x in out.glob("a.*")] == ["a.pdf.hocr"]
    assert report_in(out)["a.pdf"]["error"]["code"] == "signed_document"
    read("--format", "pdf,hocr", "--break-signature")
    assert sorted(files_in(out)) == ["a.pdf.hocr", "a.pdf.pdf"] and gateway.sent.count(1) == 1
    assert report_in(out)["a.pdf"]["status"] == "read"


def test_a_terminal_gets_no_escape_sequence(gateway):
    gateway.word = "\x1b[2J"
    screen, terminal = pty.openpty()
    subprocess.run([*OCRTET, "read", "in"], stdout=terminal, check=True)
    assert os.read(screen, 100).decode().strip() == "\ufffd[2J 1"
    os.close(screen), os.close(terminal)


@given(st.lists(st.integers(0, 5), max_size=9), st.integers(0, 3000), st.booleans())
def test_a_damaged_journal_gives_only_the_pages_before_the_damage(
    tmp_path_factory, rows, place, is_cut
):
    folder, pages = tmp_path_factory.mktemp("out"), [page_of(n, "12.50") for n in range(1, 6)]

    async def finished():
        async with open_journal(folder / "a") as journal:
            found = list(journal.resume("ab", "a request"))
            for page in pages[len(found) :]:
                journal.add(page)
            remove_stale_journals([folder], "another")  # which must leave a journal that is in use
            return found

    asyncio.run(finished())
    (path,) = folder.iterdir()
    whole = path.read_bytes().splitlines(keepends=True)
    data = b"".join([*whole[:3], *(whole[n] for n in rows)])
    path.write_bytes(data[:place] if is_cut else data[:place] + b"7" + data[place + 1 :])
    found = asyncio.run(finished())
    assert found == pages[: len(found)] and (len(found) >= 2 or place < len(b"".join(whole[:3])))
    assert asyncio.run(finished()) == pages


def test_a_file_whose_recogniser_could_not_be_fetched_is_read_again(gateway, tmp_path):
    lasting = PageWarning(code="unsupported_language", detail="No recogniser reads Hebrew.")
    passing = PageWarning(code="unsupported_language", detail=f"No hub. {SEND_AGAIN} later.")
    gateway.more = {"warnings": [lasting, passing]}
    read()
    gateway.more = {"warnings": [lasting]}
    assert "Skipping" not in read() and "Skipping 1" in read() and gateway.sent == [1, 1]
