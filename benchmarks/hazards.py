"""Pages and callers that could harm others, for stress.py and the tests."""

import io
import json
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import numpy as np
import pikepdf
from PIL import Image

from ocrtet_client import Options
from ocrtet_document.text.embedded import checksum_of
from ocrtet_server.repository.new_step import write_step
from running import OCRTET
from samples import encoded, page

CRASHING_WIDTH, HANGING_WIDTH = 401, 402
FEW_FILES = ["prlimit", "--nofile=1024:1024", *OCRTET]

_TRAP = f"""
import os, re
from ocrtet import Step, json_tensor, triton_model

class Trap(Step):
    def run(self, inputs):
        if inputs["PAGE"].shape[2] == {CRASHING_WIDTH}:
            os.abort()
        if inputs["PAGE"].shape[2] == {HANGING_WIDTH}:
            re.match("(a*)*b", "a" * 99)  # never ends, and holds the GIL
        return {{"TRAP": json_tensor(None)}}

TritonPythonModel = triton_model(Trap)
"""


def write_trap(repository):
    """Add the pipeline `trapped`, whose step `trap` crashes or hangs on pages of those widths."""
    write_step("trap", repository, "beside", "trapped")
    (repository / "trap/1/model.py").write_text(_TRAP)
    return repository


def drawn_pdf(content, pages, size=(2384, 3370)):
    """By default A0. `content` may use the font /F."""
    pdf, file = pikepdf.new(), io.BytesIO()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font, stream = {k: pikepdf.Name(v) for k, v in font.items()}, pdf.make_stream(content)
    for _ in range(pages):
        sheet = pdf.add_blank_page(page_size=size)
        sheet.Resources, sheet.Contents = pikepdf.Dictionary(Font={"/F": font}), stream
    pdf.save(file)
    return file.getvalue()


def posters(pages=3):
    """A PDF of about a kilobyte that renders to 62 million colour pixels per page."""
    return drawn_pdf(b"0.8 0 0 rg BT /F 40 Tf 200 3000 Td (Harbour plan) Tj ET", pages)


def slow_pdf(pages=4, fills=60_000):
    """Each page takes many seconds to render."""
    return drawn_pdf(b"0.9 g 0 0 m 600 5 l 590 790 l 5 800 l f\n" * fills, pages, (612, 792))


def specks(count=100_000, size=(612, 792), side=1.0):
    """A PDF page of small squares, in which the detector finds over a thousand lines."""
    chance = random.Random(0)
    places = ((chance.uniform(0, size[0]), chance.uniform(0, size[1])) for _ in range(count))
    return drawn_pdf(
        b"".join(b"%.1f %.1f %g %g re f\n" % (*at, side, side) for at in places), 1, size
    )


def pdf_line(left, top, right, bottom):
    """A line of four letters, as the gateway describes a PDF's text."""
    quad = [[left, top], [right, top], [right, bottom], [left, bottom]]
    spans = [[n / 4, (n + 1) / 4] for n in range(4)]
    return {"quad": quad, "text": "word", "spans": spans, "fonts": [0] * 4, "size": 20}


def forged_text(image, lines, remainders=()):
    """Options which say that the image is a PDF's page with these lines, and areas to read."""
    areas = [dict(zip(("left", "top", "right", "bottom"), x, strict=True)) for x in remainders]
    checksum = checksum_of(np.asarray(image.convert("RGB")))
    return Options(pdf_text=json.dumps({"checksum": checksum, "lines": lines, "remainders": areas}))


def huge_png(size=(12_200, 12_200)):
    """By default 149 megapixels, just within the limit."""
    image = page(size, 0)
    image.paste(page((700, 100), 1).resize((2800, 400)), (100, 100))
    return encoded(image)


def connect(server, receive_buffer=None):
    caller = socket.socket()
    if receive_buffer:
        caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
    caller.settimeout(60)
    caller.connect(("127.0.0.1", httpx.URL(server.url).port))
    return caller


@contextmanager
def idle_connections(server, count):
    with ExitStack() as stack:
        yield [stack.enter_context(connect(server)) for _ in range(count)]


@contextmanager
def caller_who_never_reads(server):
    """Asks for a stream of several megabytes, and reads none of it."""
    noise = Image.effect_noise((1500, 1500), 90)
    data = encoded(noise, "TIFF", 5)
    query = "format=ndjson&preview=1500&mode=detect&detect_scale=0.05"
    with connect(server, receive_buffer=4096) as caller:
        head = (
            f"POST /ocr?{query} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n\r\n"
        )
        caller.sendall(head.encode() + data)
        yield


def longest_stall(server, work):
    """Return what `work()` gives, and the seconds of the slowest /health/live meanwhile."""
    longest = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not running.done():
            start = time.monotonic()
            server.client.get("/health/live").raise_for_status()
            longest = max(longest, time.monotonic() - start)
            time.sleep(0.02)
    return running.result(), longest
