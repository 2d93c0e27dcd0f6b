"""Today's surface may have more than the released one, and never less."""

import json
import re
from pathlib import Path

import pytest

from support import surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text())
CHANGED_ON_PURPOSE = re.compile(r".*/(--min-|min_)confidence(/default)? was 0\.75 and is 0\.3")
"""CHANGELOG.md has the upgrade step."""


def breaks(released, today, place=""):
    """What would stop a program that was written against `released`."""
    if place.endswith("/parameters") and isinstance(released, list):
        if not takes_the_same_calls(released, today):
            yield f"{place} were {released} and are {today}"
    elif place.endswith("/choices") and not today:
        return  # it takes any value now
    elif isinstance(released, dict):
        for name, value in released.items():
            if name in today:
                yield from breaks(value, today[name], f"{place}/{name}")
            else:
                yield f"{place}/{name} is gone"
        if place.endswith("/fields"):
            yield from (f"{place}/{n} is new and required" for n in today if n not in released and today[n] == "required")  # fmt: skip
    elif released != today:
        change = f"{place} was {released} and is {today}"
        yield from () if CHANGED_ON_PURPOSE.fullmatch(change) else [change]


def takes_the_same_calls(released, today):
    in_order = [p for p in released if p[1].startswith("POSITIONAL")]
    added = [p for p in today if p not in released]
    return (
        today[: len(in_order)] == in_order
        and all(p in today for p in released)
        and all(len(p) == 3 or p[1].startswith("VAR") for p in added)
    )


@pytest.mark.parametrize(
    ("part", "today"),
    [
        ("python", surface.python_names),
        ("errors", surface.error_codes),
        ("flags", surface.all_flags),
        ("tensors", surface.all_tensors),
    ],
)
def test_nothing_released_is_gone_or_changed(part, today):
    assert list(breaks(RELEASED[part], today(), part)) == []


@pytest.mark.parametrize(
    ("part", "today"), [("routes", surface.all_routes), ("metrics", surface.metrics)]
)
def test_nothing_that_the_release_served_is_gone_or_changed(server, part, today):
    assert list(breaks(RELEASED[part], today(server), part)) == []


def test_the_comparison_notices_breaks_and_allows_additions():
    a, b = ["a", "POSITIONAL_OR_KEYWORD"], ["b", "POSITIONAL_OR_KEYWORD"]
    released = {"parameters": [a], "fields": {"x": "1"}}
    assert not list(
        breaks(released, {"parameters": [a, [*b, "0"]], "fields": {"x": "1", "y": "2"}})
    )
    for change in (
        {"parameters": [b]},
        {"parameters": [a, b]},
        {"parameters": [[*b, "0"], a]},
        {"fields": {}},
        {"fields": {"x": "2"}},
        {"fields": {"x": "1", "y": "required"}},
    ):
        assert list(breaks(released, released | change))
