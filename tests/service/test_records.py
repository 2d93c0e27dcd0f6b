"""The contract's types, with no server."""

from typing import get_args

import pytest
from pydantic import ValidationError

from ocrtet_client import InvalidOptions, Options, Page
from ocrtet_client.formats import FORMATS, Format

PAGE = {"number": 1, "width": 1, "height": 1, "dpi": None, "angle": 0, "text": "", "lines": []}


def test_only_options_for_steps_may_be_unknown():
    assert Options.parse(b'{"x_a": {"b": 1}}').model_dump()["x_a"] == {"b": 1}
    for name in ("colour", "x_", "xa", "X_a"):
        with pytest.raises(InvalidOptions, match=f"Unknown option '{name}'.*x_NAME"):
            Options.parse({name: 1})
        with pytest.raises(ValidationError):
            Options(**{name: 1})


def test_an_added_key_overwrites_no_extra():
    page = Page.model_validate(PAGE | {"total": 1, "extras": {"total": 2}})
    assert page.extras == {"total": 2, "total_": 1}


def test_a_steps_own_use_of_a_key_that_was_free_is_kept():
    page = Page.model_validate(PAGE | {"warnings": ["dark"], "model": {"of": "car"}})
    assert (page.warnings, page.extras) == ([], {"warnings": ["dark"], "model": {"of": "car"}})


def test_every_format_is_described():
    assert set(FORMATS) == set(get_args(Format))
