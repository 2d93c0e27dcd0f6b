"""Strip the metadata from a JPEG or a JPEG 2000. The compressed pixels are copied unchanged.

Only what a decoder needs is kept. That drops EXIF, XMP, IPTC, comments, thumbnails, a phone's
further pictures and anything after the end marker.
"""

from __future__ import annotations

import re

# Within coded pixels, 0xFF is followed by a zero or by the number of a restart.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_END, _SCAN, _JFIF, _ADOBE, _FIRST_METADATA = 0xD9, 0xDA, 0xE0, 0xEE, 0xE0
_PLAIN_JFIF = b"\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0"
_NEEDED_BOXES = (b"jP  ", b"ftyp", b"jp2h", b"jp2c")
_CODESTREAM, _COMMENT, _FIRST_TILE = b"\xff\x4f", b"\xff\x64", b"\xff\x90"


def bare_jpeg(data: bytes) -> bytes:
    kept, place, in_scan = [data[:2]], 2, False
    while found := _MARKER.search(data, place):
        start, kind = found.start(), found[0][1]
        kept += [data[place:start]] * in_scan
        if kind == _END:
            return b"".join([*kept, found[0]])
        place = start + 2 + max(2, int.from_bytes(data[start + 2 : start + 4], "big"))
        segment, in_scan = data[start:place], kind == _SCAN
        # These two say how the colours are coded. A thumbnail may follow in the first.
        if kind == _JFIF and segment[4:9] == b"JFIF\0":
            kept.append(_PLAIN_JFIF)
        elif kind == _ADOBE and segment[4:9] == b"Adobe" and len(segment) >= 16:
            kept.append(b"\xff\xee\0\x0e" + segment[4:16])
        elif kind < _FIRST_METADATA:
            kept.append(segment)
    return b"".join(kept + [data[place:]] * in_scan)  # it was cut short


def bare_jpeg_2000(data: bytes) -> bytes:
    if data.startswith(_CODESTREAM):
        return _without_comments(data)
    kept, place = [], 0
    while place + 8 <= len(data):
        size, kind = int.from_bytes(data[place : place + 4], "big"), data[place + 4 : place + 8]
        start = place + 8
        if size == 1:  # the size follows, in eight bytes
            size, start = int.from_bytes(data[start : start + 8], "big"), start + 8
        place = max(start, place + size) if size else len(data)
        if kind in _NEEDED_BOXES:
            body = _without_comments(data[start:place]) if kind == b"jp2c" else data[start:place]
            kept.append((len(body) + 8).to_bytes(4, "big") + kind + body)
    return b"".join(kept)


def _without_comments(codestream: bytes) -> bytes:
    kept, place = [codestream[:2]], 2
    while (marker := codestream[place : place + 2]).startswith(b"\xff") and marker != _FIRST_TILE:
        end = place + 2 + int.from_bytes(codestream[place + 2 : place + 4], "big")
        kept += [codestream[place:end]] * (marker != _COMMENT)
        place = end
    return b"".join([*kept, codestream[place:]])
