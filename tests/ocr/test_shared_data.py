"""Real pages and files. They are not part of the repository, and these tests skip without them."""

import runpy

import pytest

from running import Running
from support.places import shared
from support.scoring import served_f1


@pytest.mark.parametrize(("folder", "allowed"), [("drawn", 0), ("files", 2)])
def test_ordinary_files(server_v6, folder, allowed, capsys):
    check = runpy.run_path(str(shared("tools/check_files.py")))["check"]
    passed, total = check(shared(f"data/{folder}/index.jsonl"), server_v6.url)
    faults = capsys.readouterr().out
    assert total - passed <= allowed and ".pdf" not in faults and ".tif" not in faults, faults


def test_the_runtimes_agree(default_f1, few_pages):
    with Running("serve", "--runtime", "onnxruntime") as other:
        assert "on onnxruntime" in other.log
        assert default_f1 > 88
        assert served_f1(few_pages, other) == pytest.approx(default_f1, abs=0.5)
