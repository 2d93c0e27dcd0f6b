"""Keep control characters out of written files, where they cut text short or steer a terminal."""

from __future__ import annotations

import re

# Unicode's control characters but tab and newline, and what neither UTF-8 nor XML can hold.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def without_controls(text: str) -> str:
    """Each becomes U+FFFD, or a space if it is white space, so no two numbers run together."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)
