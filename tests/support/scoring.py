"""The shared scorer, on a few pages of real scans."""

import json
import runpy

import pytest

from support.places import shared

_SETS = ("funsd", "sroie", "oldbooks", "xfund_zh")


def sample_sets(folder, pages):
    """A copy of a few sets, with only each one's first pages."""
    for labels in (shared(f"data/sets/{name}/labels.jsonl") for name in _SETS):
        rows = labels.read_text().splitlines()[:pages]
        (folder / labels.parent.name).mkdir(parents=True)
        (folder / labels.parent.name / labels.name).write_text("\n".join(rows))
        for name in (json.loads(row)["image"] for row in rows):
            (folder / labels.parent.name / name).symlink_to(labels.with_name(name))
    return folder


def mean_f1(sets, read):
    """`read` takes a file's bytes to a page as JSON."""
    score = runpy.run_path(str(shared("tools/score.py")))["score"]
    return score(sets, lambda image: read(image.read_bytes())["lines"])["mean"]["f1"]


def served_f1(sets, server):
    return mean_f1(sets, lambda data: server.post(data).json()["pages"][0])


def language_scores(sets, server):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(shared("tools"))
        return runpy.run_path(str(shared("tools/score_languages.py")))["score"](sets, server.url)
