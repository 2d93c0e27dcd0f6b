"""The option `pages`, as in `1-3,7` or `10-`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from ocrtet_client.errors import InvalidOptions, TooManyPages

COUNT_HEADER = "X-Page-Count"
"""The reply header with the number of pages in the whole file, whichever were asked for."""

_RANGE = re.compile(r"\s*([0-9]{1,9})\s*(?:(-)\s*([0-9]{1,9})?\s*)?")


def parse_ranges(pages: str) -> list[tuple[int, int | None]]:
    """Return the first and last page of each range. For one such as `10-`, the last is None."""
    ranges = []
    for part in pages.split(","):
        match = _RANGE.fullmatch(part)
        if not match or int(match[1]) < 1 or (match[3] and int(match[3]) < int(match[1])):
            raise ValueError("write ascending numbers from 1, as in 1-3,7")
        first = int(match[1])
        ranges.append((first, int(match[3]) if match[3] else None if match[2] else first))
    return ranges


def select_pages(
    pages: str | None, count: int, limit: int, flag: str = "(--max-pages)"
) -> list[int]:
    """Return the chosen page numbers of a file with `count` pages, ascending and each once."""
    chosen: set[int] = set()
    for first, last in parse_ranges(pages or "1-"):
        if max(first, last or 0) > count:
            raise InvalidOptions(
                f"Page {max(first, last or 0)} was asked for, and the file has {count}; "
                "correct `pages`."
            )
        chosen.update(range(first, (last or count) + 1)[: limit + 1])
        if len(chosen) > limit:
            raise TooManyPages(
                f"The request is for more than the limit of {limit:,} pages {flag}; "
                f"read it in parts, as with pages=1-{limit}."
            )
    return sorted(chosen)


def ranges_of(numbers: Sequence[int]) -> str:
    """Write ascending page numbers as ranges: [1, 2, 3, 7] gives `1-3,7`."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
