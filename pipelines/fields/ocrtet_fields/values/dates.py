"""Find the dates in a text. A date with no year is none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Literal

from ocrtet_fields.vocabulary import folded, month_numbers

Order = Literal["day_first", "month_first"]

_YEAR = r"(?:19|20)\d\d"
# OCR often drops the space before the time.
_END = r"(?:(?![\d]|[./-]\d\d?[./-])|(?=\d?\d:\d\d))"
_CENTURY_PIVOT = 60


@dataclass(frozen=True, slots=True)
class PrintedDate:
    start: int
    end: int
    readings: dict[Order | None, date]
    """One under None if the print is clear. Otherwise those of the two orders that are dates."""
    separator: str = ""

    def read(self, order: Order) -> date:
        return self.readings.get(order) or next(iter(self.readings.values()))

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


@cache
def _pattern() -> re.Pattern[str]:
    month = "|".join(sorted(month_numbers(), key=len, reverse=True))
    gap, year = r"[ .,'/-]{0,3}", rf"{_YEAR}|\d\d(?![:.]\d\d)"
    return re.compile(
        rf"(?<!\d)(?P<y1>{_YEAR}) ?(?:(?P<s1>[-/.])|年) ?(?P<m1>\d\d?) ?(?(s1)(?P=s1)|月) ?"
        rf"(?P<d1>\d\d?)(?: ?日|{_END})"
        rf"|(?<![\d])(?<!\d[./-])(?P<a>\d\d?) ?(?P<s2>[-/.]) ?(?P<b>\d\d?) ?(?P=s2) ?"
        rf"(?P<y2>{_YEAR}|\d\d){_END}"
        rf"|(?<!\d)(?<!\d:)(?P<d3>\d\d?)(?:st|nd|rd|th|er)?{gap}(?:de |of )?(?P<m3>{month})"
        rf"{gap}(?:del? )?(?P<y3>{year}){_END}"
        rf"|(?P<m4>{month}){gap}(?P<d4>\d\d?)(?:st|nd|rd|th)?(?:{gap}(?P<y4>{_YEAR})"
        rf"|[ ,]{{0,2}}['’] ?(?P<y5>\d\d)|, ?(?P<y6>\d\d)){_END}"
    )


def find_dates(text: str) -> Iterator[PrintedDate]:
    for found in _pattern().finditer(folded(text)):
        year = int(next(filter(None, found.group("y1", "y2", "y3", "y4", "y5", "y6"))))
        year += 0 if year > 99 else 2000 if year < _CENTURY_PIVOT else 1900
        ways: dict[Order | None, tuple[str | int, str]]
        if found["a"]:
            ways = {"day_first": (found["b"], found["a"]), "month_first": (found["a"], found["b"])}
        elif found["m1"]:
            ways = {None: (found["m1"], found["d1"])}
        else:
            ways = {None: (month_numbers()[found["m3"] or found["m4"]], found["d3"] or found["d4"])}
        readings = {}
        for order, (month, day) in ways.items():
            with suppress(ValueError):
                readings[order] = date(year, int(month), int(day))
        if readings:
            yield PrintedDate(found.start(), found.end(), readings, found["s2"] or "")
