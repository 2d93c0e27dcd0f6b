"""The contract's types, with no server."""

from typing import get_args

import pytest
from pydantic import ValidationError

from ocrtet_client import InvalidOptions, Options, Page
from ocrtet_client.errors import describe_invalid
from ocrtet_client.formats import FORMATS, Format
from ocrtet_client.results import box_of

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


def test_a_steps_own_value_under_the_name_of_a_newer_field_is_kept():
    page = Page.model_validate(PAGE | {"warnings": ["dark"], "model": {"of": "car"}})
    assert (page.warnings, page.extras) == ([], {"warnings": ["dark"], "model": {"of": "car"}})


def test_every_format_is_described():
    assert set(FORMATS) == set(get_args(Format))


def test_an_invalid_field_is_named_without_its_value():
    line = {"text": "", "confidence": "secret", "box": box_of(0, 0, 2, 1), "block": 0, "words": []}
    with pytest.raises(ValidationError) as caught:
        Page.model_validate(PAGE | {"lines": [line]})
    message = describe_invalid(caught.value)
    assert message.startswith("lines.0.confidence: Input should be") and "secret" not in message


def test_a_rectangles_box_goes_clockwise_from_the_top_left():
    assert box_of(1, 2, 30, 40) == ((1, 2), (30, 2), (30, 40), (1, 40))
