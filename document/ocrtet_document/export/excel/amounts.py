"""Decide which cells of a table are amounts, and what their points and commas mean.

14.000 is fourteen thousand in Germany and fourteen in Britain, and 3.10 may be a price or the
tenth item of a third section. Only the other cells can tell, above all those of the same column.
Where they do not, the cell stays text.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ocrtet.system.caching import cached_property
from ocrtet_client import Cell
from ocrtet_document.export.excel.numerals import MAX_INTEGER_DIGITS, Amount, Numeral, numeral_of
from ocrtet_document.text.currencies import WITH_DECIMAL_POINT, WITH_THOUSANDTHS

_Place = tuple[int, int]

_OTHER_MARK = {".": ",", ",": "."}
_CODE = re.compile(rf"0[0-9]+|[0-9]{{{MAX_INTEGER_DIGITS + 1},}}")
_POSITION = re.compile(r"([1-9][0-9]{0,2})\.([0-9]{1,3})")
_DOTTED = re.compile(r"[0-9]+(?:\.[0-9]+)+\.?")
_FULL_DATE = re.compile(r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}")
_MONEY = re.compile(r"[.,][0-9]{2}$|[1-9][0-9]*[.,][0-9]{3}")
_HEADS_REMARKS = re.compile(r"\((?:%|se|sd|n)\)|\b(?:std|standard)\b")
_NUMBER = r"[ -]?(?:no|nr|number|nummer|id|code|#)"
_HEADS_CODES = re.compile(
    r"(?:tel|(?:tele)?phone|t[eé]l[eé](?:fono?|phone)|mobile?|fax|zip|post(?:al)?(?= ?code)|plz|sku"
    rf"|id|code|ref)(?:{_NUMBER})?|(?:account|konto|order|invoice|customer|kunden|part|art(?:ikel"
    rf"|icle)?|item|product|serial){_NUMBER}|电话|编号|编码"
)
_HEADS_POSITIONS = re.compile(
    rf"(?:pos|position|oz|section|clause|version|date|datum|time|§)(?:{_NUMBER})?|item|nr|#|序号"
)


def amounts_of(cells: Sequence[Cell]) -> list[Amount | None]:
    """For each cell of a table its amount, or None if it must stay text."""
    by_column: dict[int, list[Cell]] = defaultdict(list)
    for cell in cells:
        by_column[cell.column].append(cell)
    remarks = set(_bracketed_remarks(cells))
    columns = {
        number: _Column(own, remarks, labels_rows=not number and _has_words(by_column.get(1, [])))
        for number, own in by_column.items()
    }
    witnesses = [column for column in columns.values() if not column.counts_up]
    marks = {mark for column in witnesses for mark in column.marks}
    is_certain = any(column.shows_mark_beyond_doubt for column in witnesses)
    return [columns[cell.column].amount(cell.row, marks, is_certain) for cell in cells]


class _Column:
    """`labels_rows` is whether it is the first column, and descriptions follow it."""

    def __init__(self, cells: list[Cell], remarks: set[_Place], labels_rows: bool) -> None:
        body = [cell for cell in cells if cell.text and not cell.header]
        self._texts = [cell.text for cell in body]
        # The first row is often a header that nothing marks as one.
        head = [cell for cell in cells if cell.header and cell.text] or cells[:1]
        self._heading = head[-1].text.lower().replace(".", "").strip(": ")
        self._labels_rows = labels_rows
        found = {x.row: numeral_of(x.text) for x in body if (x.row, x.column) not in remarks}
        self._numerals = {row: x for row, x in found.items() if x and not self._is_code(x)}
        if self._has_only_bracketed_remarks():
            self._numerals = {}
        self._ambiguous = [x for x in self._numerals.values() if x.is_ambiguous]
        self._integers = [x.digits for x in self._numerals.values() if x.digits.isdecimal()]

    def amount(self, row: int, table_marks: set[str], is_certain: bool) -> Amount | None:
        """`table_marks` are those of all columns; `is_certain` if one is beyond doubt."""
        if not (numeral := self._numerals.get(row)):
            return None
        marks = self._shown_marks or self.marks | table_marks
        if numeral.is_ambiguous:
            if len(marks) != 1:
                return None
            (mark,) = marks
            if mark in numeral.digits and not self._has_three_decimals(is_certain):
                return None
            if mark not in numeral.digits and "%" in numeral.order and not self._shown_marks:
                return None  # thousands of percent are too rare to take another column's word for
            return numeral.amounts[mark]
        if numeral.is_bare and numeral.decimal_mark == "," and "," not in marks:
            return None  # 1,2 may be a list
        is_among_commas = "," in table_marks and not self.shows_mark_beyond_doubt
        if numeral.decimal_mark == "." and is_among_commas:
            return None  # 3.10 beside decimal commas is a position or a date
        return next(iter(numeral.amounts.values()))

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that its cells suggest. More than one means that they disagree."""
        return self._shown_marks or self._marks_from_thousands()

    @cached_property
    def _shown_marks(self) -> set[str]:
        shown = {x.decimal_mark for x in self._numerals.values() if _shows_its_mark(x)}
        return {mark for mark in shown if mark}

    @cached_property
    def shows_mark_beyond_doubt(self) -> bool:
        """Whether it has a number with a mark that cannot be a position, a date or a version."""
        return any(
            _shows_its_mark(x) and not (x.is_bare and _POSITION.fullmatch(x.digits))
            for x in self._numerals.values()
        )

    @cached_property
    def counts_up(self) -> bool:
        """Whether its cells ascend as positions do, so that it says nothing of other columns."""
        return len(self._positions) > 2 and all(a < b for a, b in pairwise(self._positions))

    def _marks_from_thousands(self) -> set[str]:
        """The decimal mark that follows if the ambiguous cells can only be thousands."""
        separators = {numeral.digits[-4] for numeral in self._ambiguous}
        if len(separators) != 1:
            return set()
        lengths = set(map(len, self._integers))
        # The mark appears just where the numbers pass 999.
        begins_at_thousand = max(lengths, default=0) == 3 and (
            "," in separators or any(x.digits.endswith("0") for x in self._ambiguous)
        )
        are_sums = (
            any(
                "," in x.digits and (x.currency in WITH_DECIMAL_POINT or x.order == "(N)")
                for x in self._ambiguous
            )
            or self._are_round_sums()
        )
        return {_OTHER_MARK[separators.pop()]} if begins_at_thousand or are_sums else set()

    def _are_round_sums(self) -> bool:
        """As 14.000 € is. A price has three decimals only if it is small, or needs the last one."""
        others = WITH_THOUSANDTHS | WITH_DECIMAL_POINT | {""}
        return all(
            x.currency not in others and x.digits[-1] == "0" for x in self._ambiguous
        ) and any(len(x.digits) > len("9.000") for x in self._ambiguous)

    def _has_three_decimals(self, is_certain: bool) -> bool:
        """Whether 14.000 is fourteen. A wrong yes is the worst fault, so this needs the most."""
        if self._fixed_at_three_decimals:
            return True
        return (bool(self._shown_marks) or is_certain) and not self._looks_like_counts

    @cached_property
    def _fixed_at_three_decimals(self) -> bool:
        return any(
            x.decimal_mark == x.digits[-4:-3] or x.currency in WITH_THOUSANDTHS
            for x in self._numerals.values()
        )

    @cached_property
    def _looks_like_counts(self) -> bool:
        """Decimals are padded with zeros only where all of a column's numbers have as many."""
        is_round = [x.digits.endswith("0") for x in self._ambiguous]
        is_uniform = len(self._ambiguous) == len(self._numerals)
        has_thousand = any(x.digits.endswith("000") for x in self._ambiguous)
        return (all(is_round) or has_thousand) if is_uniform else any(is_round)

    def _has_only_bracketed_remarks(self) -> bool:
        """A whole column in brackets holds shares, errors or notes, unless it looks like money."""
        numerals = self._numerals.values()
        if all(x.order == "N-" and x.digits.isdecimal() for x in numerals):
            return True
        if not all(x.order in ("(N)", "(N%)") for x in numerals):
            return False
        is_money = any(_MONEY.search(x.digits) or x.has_unit for x in numerals)
        return not is_money or bool(_HEADS_REMARKS.search(self._heading))

    def _is_code(self, numeral: Numeral) -> bool:
        if not numeral.is_bare:
            return False
        if self._holds_codes:
            return True
        if numeral.digits.isdecimal():
            return self._has_long_or_padded_integer
        return self._holds_positions and bool(_DOTTED.fullmatch(numeral.digits))

    @cached_property
    def _holds_codes(self) -> bool:
        return bool(_HEADS_CODES.fullmatch(self._heading))

    @cached_property
    def _has_long_or_padded_integer(self) -> bool:
        """Where one cell of a column is a code, such as 00412, so are the others."""
        return any(map(_CODE.fullmatch, self._texts))

    @cached_property
    def _positions(self) -> list[tuple[int, int]]:
        """The two numbers of each cell with a mark, if all such cells have the form of 3.10."""
        marked = [x for x in self._texts if re.fullmatch(r"[0-9.,]*[.,][0-9]+", x)]
        found = [match for match in map(_POSITION.fullmatch, marked) if match]
        return [(int(x[1]), int(x[2])) for x in found] if len(found) == len(marked) else []

    @cached_property
    def _holds_positions(self) -> bool:
        """Whether its points divide sections, versions, addresses or dates."""
        dotted = [x for x in self._texts if _DOTTED.fullmatch(x) and not _FULL_DATE.fullmatch(x)]
        others = sum(not numeral_of(text) for text in dotted)  # such as 1.2.3 or 01.02
        if _HEADS_POSITIONS.fullmatch(self._heading) or (others and 4 * others >= len(dotted)):
            return True
        passes_nine = any(a[1] == 9 and b == (a[0], 10) for a, b in pairwise(self._positions))
        return bool(self._positions) and (self._labels_rows or passes_nine)


def _shows_its_mark(numeral: Numeral) -> bool:
    """A bare 1,2 or 1.2 does not: it may be a list of notes, or a section."""
    is_short = re.fullmatch(r"[1-9][0-9]?[.,][0-9]", numeral.digits)
    return numeral.decimal_mark is not None and not (numeral.is_bare and is_short)


def _has_words(cells: Sequence[Cell]) -> bool:
    texts = [cell.text for cell in cells if cell.text and not cell.header]
    worded = sum(any(map(str.isalpha, text)) and not numeral_of(text) for text in texts)
    return 2 * worded > len(texts)


def _bracketed_remarks(cells: Sequence[Cell]) -> Iterator[_Place]:
    """The cells whose brackets mean no minus: the columns' numbers, and standard errors."""
    rows: dict[int, list[Cell]] = defaultdict(list)
    for cell in cells:
        if cell.text:
            rows[cell.row].append(cell)
    unlabelled = []
    for number, row in rows.items():
        bracketed = [cell for cell in row if re.fullmatch(r"\([0-9.,]+\)", cell.text)]
        texts = [cell.text for cell in bracketed]
        if len(texts) > 1 and texts == [f"({n})" for n in range(1, len(texts) + 1)]:
            yield from ((cell.row, cell.column) for cell in bracketed)
        elif bracketed == row and row[0].column and rows.get(number - 1, row)[0].column == 0:
            unlabelled.append(row)
    # A total has no label either, but errors follow most of the rows that have one.
    if len(unlabelled) > 1 and 4 * len(unlabelled) >= len(rows):
        yield from ((cell.row, cell.column) for row in unlabelled for cell in row)
