"""PDFs whose embedded text once came out wrong. They are not part of the repository."""

import json
import re
import runpy

import httpx
import pytest

from support.places import shared

FILES = "tex_accents|hebrew_lines|arabic_lines|hindi_.*|ligature_.*|hidden.*|cells_.*|twice_.*"


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["defaults", "reported_documents"])
def test_reported_pdfs(server, folder):
    reply_text = runpy.run_path(str(shared("tools/check_replies.py")))["reply_text"]
    index = shared(f"data/{folder}/index.jsonl")
    rows = map(json.loads, index.read_text().splitlines())
    rows = [row for row in rows if re.fullmatch(rf"({FILES})\.pdf", row["file"])]
    faults = []
    with httpx.Client(base_url=server.url, timeout=300, trust_env=False) as client:
        for row in rows:
            text = reply_text(client, index.parent / row["file"], row["query"])
            has_all = all(re.search(pattern, text) for pattern in row["has"])
            if not has_all or any(re.search(pattern, text) for pattern in row["lacks"]):
                faults.append((row["file"], text))
    assert rows and not faults
