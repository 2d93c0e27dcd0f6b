"""Move a Markdown file's pictures into a folder beside it."""

from __future__ import annotations

import base64
import os
import re
from pathlib import Path
from urllib.parse import quote

from ocrtet_cli.reading.journal import Journal
from ocrtet_cli.reading.plan import Plan

_EMBEDDED = re.compile(
    rb"(-->\n\n!\[(?:Figure|Formula)\]\()data:image/(png|jpeg);base64,([A-Za-z0-9+/=]+)"
)
_OUR_FILE = re.compile(r"figure-\d+\.(?:png|jpeg)")


def write_figures(markdown: bytes, path: Path, plan: Plan, journal: Journal) -> bytes:
    """Return the Markdown for `path`, with links to its pictures' files.

    An earlier reading's pictures are removed, since they may show what is now masked.
    """
    folder, count = path.with_suffix(".figures"), 0
    for old in folder.glob("figure-*"):
        if _OUR_FILE.fullmatch(old.name):
            plan.check_not_an_input(old)
            old.unlink()

    def to_file(found: re.Match[bytes]) -> bytes:
        nonlocal count
        count += 1
        name = f"figure-{count}.{found[2].decode()}"
        folder.mkdir(exist_ok=True)
        journal.write_result(folder / name, base64.b64decode(found[3]))
        return found[1] + f"{quote(os.fsencode(folder.name))}/{name}".encode()

    return _EMBEDDED.sub(to_file, markdown) if plan.writes_figures else markdown
