"""A form's labels with their values. A label is known by its colon, its words, or its place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ocrtet_client.fields import Pair
from ocrtet_document.text.scripts import is_unspaced
from ocrtet_fields.invoices.figures import column_labels
from ocrtet_fields.layout import Row, Span, value_of
from ocrtet_fields.printed import Printed
from ocrtet_fields.vocabulary import vocabulary

_LABEL_ROLES = (
    "form_label",
    "number",
    "other_number",
    "date",
    "weak_date",
    "other_date",
    "due_date",
)
_COLON = re.compile(r"(?<!\d)[:：](?!//)|[:：](?!\d|//)")
_CERTAIN, _LIKELY, _POSSIBLE = 1.0, 0.7, 0.35
_MAX_ROWS = 12  # of one value, or of a table under its labels
_FAR = 22  # in line heights: a value further right of its label is none of its


@dataclass(eq=False, slots=True)
class _Piece:
    span: Span
    likeness: float
    """How much it looks like a label."""
    is_used: bool = False


def find_pairs(printed: Printed) -> list[Pair]:
    rows = [list(_pieces_of(printed, row)) for row in printed.each_row()]
    found: list[tuple[_Piece, list[_Piece]]] = []
    for least in (_CERTAIN, _LIKELY, _POSSIBLE):
        found += [pair for row in rows for pair in _across(row, least)]
        if least == _LIKELY:
            found += [pair for row in rows for pair in _downwards(printed, rows, row)]
        if least == _CERTAIN:
            for _, values in found:
                values += _continuation(rows, values[0])
    found.sort(key=lambda pair: (pair[1][0].span.row.index, pair[0].span.start))
    return [
        Pair(
            label=value_of([label.span], label.span.stripped(":：*").text, label.likeness),
            value=value_of([x.span for x in values], certainty=0.5 + label.likeness / 2),
        )
        for label, values in found
    ]


def _pieces_of(printed: Printed, row: Row) -> Iterator[_Piece]:
    for phrase in _with_spread_parts_joined(row.phrases):
        start, colons = 0, [found.end() for found in _COLON.finditer(phrase.text)]
        for end in colons:
            stretch = phrase.part(start, end)
            cut = _start_of_label(printed, stretch) if start else 0
            if value := stretch.part(0, cut).stripped("_"):
                yield _Piece(value, 0)
            if (label := stretch.part(cut)).stripped(":："):
                yield _Piece(label, _CERTAIN if len(label.text) <= 90 else 0)
            start = end
        if (rest := phrase.part(start).stripped("_●•")) and any(
            x.isalnum() or x in "☐☒□☑" for x in rest.text
        ):
            yield from [_Piece(rest, 0)] if colons else _split_after_label(printed, rest)


def _with_spread_parts_joined(phrases: Sequence[Span]) -> list[Span]:
    """Chinese labels and dates are spread out, and so are the choices for one question."""
    joined: list[Span] = []
    for phrase in phrases:
        last = joined[-1] if joined else None
        is_spread = (
            last
            and len(last.text) == 1 == len(phrase.text.rstrip(":："))
            and is_unspaced(last.text)
            and vocabulary("form_label").find(last.text + phrase.text)
        )
        is_date = last and last.text[-1].isdigit() and phrase.text[0] in "年月日"
        is_choice = last and phrase.text[0] in "☐☒□☑" and re.search("[☐☒□☑]", last.text)
        if last and (is_spread or is_date or is_choice or phrase.text[0] in ":："):
            joined[-1] = last.row.span(last.start, phrase.end)
        else:
            joined.append(phrase)
    return joined


def _known_words(printed: Printed, span: Span) -> list[Span]:
    found = printed.labels(vocabulary(*_LABEL_ROLES), span.row)
    return [x.span for x in found if span.start <= x.span.start and x.span.end <= span.end]


def _start_of_label(printed: Printed, stretch: Span) -> int:
    """Between two colons stand one label's value and the next label."""
    text = stretch.text
    if found := re.search(
        r"(?<=[\d_)）\]])\s*(?=[^\W\d_][^\d_]*$)|(?<=[a-z.]) (?=[A-Z][A-Z #./]+:$)", text
    ):
        return found.end()
    if known := _known_words(printed, stretch):
        return known[-1].start - stretch.start
    return text.rstrip(":： ").rfind(" ") + 1


def _split_after_label(printed: Printed, phrase: Span) -> Iterator[_Piece]:
    """With no colon, a known label may still have its value in the same phrase."""
    known = _known_words(printed, phrase)
    for word in reversed(known):
        label, value = (
            phrase.row.span(phrase.start, word.end),
            phrase.row.span(word.end, phrase.end).stripped(".#"),
        )
        is_short = len(label.text) <= 20 and not any(map(str.isdigit, label.text))
        if (
            is_short
            and value
            and (
                re.match(r"[(+]?\d", value.text)
                or (
                    is_unspaced(word.text[-1])
                    and len(word.text) > 1
                    and word is known[-1]
                    and 1 < len(value.text) < 5
                    and value.text.isalpha()
                    and len(phrase.row.phrases) > 1
                )
            )
        ):
            yield from (
                _Piece(phrase.row.span(phrase.start, value.start), _LIKELY),
                _Piece(value, 0),
            )
            return
    text = phrase.text
    letters = sum(2 if is_unspaced(x) else 1 for x in text if x.isalpha())
    is_wordy = (
        2 <= letters <= 40 and sum(map(str.isdigit, text)) < 2 and not re.search("[☐☒□☑]", text)
    )
    ends_as_label = (
        bool(known)
        and (is_wordy or text.endswith("?"))
        and (
            not is_unspaced(text[0])
            or len(
                phrase.row.span(known[-1].end, phrase.end).text.split("(")[0].split("（")[0].strip()
            )
            < 2
        )
    )
    yield _Piece(
        phrase,
        _LIKELY if ends_as_label or (is_wordy and text[-1] in "?#") else _POSSIBLE * is_wordy,
    )


def _across(row: Sequence[_Piece], least: float) -> Iterator[tuple[_Piece, list[_Piece]]]:
    for label, value in pairwise(row):
        if label.is_used or value.is_used or label.likeness < least or value.likeness > _LIKELY:
            continue
        is_far = -label.span.overlap(value.span) > _FAR * label.span.height
        # Two plain phrases are a pair only if nothing else is in their row.
        is_plain_pair = (
            len(row) == 2
            and value.likeness == label.likeness == _POSSIBLE
            and not (label.span.text.isupper() and value.span.text.isupper())
        )
        is_pair = value.likeness < label.likeness or is_plain_pair
        is_pair &= not (label.likeness == _CERTAIN and _looks_labelled(row, value))
        is_in_table = (
            least == _POSSIBLE and len(row) > 2 and not any(x.is_used for x in row) and len(row) % 2
        )
        if (
            is_pair
            and not is_far
            and not is_in_table
            and (least < _CERTAIN or value.likeness < _LIKELY or len(row) == 2)
        ):
            label.is_used = value.is_used = True
            yield label, [value]


def _looks_labelled(row: Sequence[_Piece], value: _Piece) -> bool:
    """Whether a wordy phrase has a bare number after it, and so is a label itself."""
    following = row[row.index(value) + 1 :][:1]
    return value.likeness >= _LIKELY and bool(following) and not following[0].likeness


def _downwards(
    printed: Printed, rows: Sequence[Sequence[_Piece]], row: Sequence[_Piece]
) -> Iterator[tuple[_Piece, list[_Piece]]]:
    """For the labels that have nothing after them. A row of them heads a table."""
    labels = [x for x in row if not x.is_used and x.likeness >= _LIKELY]
    if not labels or column_labels(printed, row[0].span.row):
        return
    is_table = len(labels) >= max(2, len(row) / 2) and not any(
        x.is_used or x.likeness == _CERTAIN for x in row
    )
    for label in [x for x in row if x.likeness] if is_table else labels:
        last = label
        while (value := _next_under(rows, last, label)) and (
            value.likeness < _LIKELY or label.likeness > _LIKELY > value.likeness
        ):
            label.is_used = value.is_used = True
            yield label, [value, *([] if is_table else _continuation(rows, value))]
            if not is_table or (last := value).span.row.index > label.span.row.index + _MAX_ROWS:
                break


def _next_under(
    rows: Sequence[Sequence[_Piece]], upper: _Piece, column: _Piece, reach: float = 3.2
) -> _Piece | None:
    span = upper.span
    for row in rows[span.row.index + 1 : span.row.index + 4]:
        under = [
            x for x in row if x.span.overlap(column.span) > 0 and x.span.row.page == span.row.page
        ]
        if under:
            best = max(under, key=lambda x: x.span.overlap(column.span))
            is_near = best.span.middle - span.middle < reach * max(span.height, best.span.height)
            return best if is_near and not best.is_used else None
    return None


def _continuation(rows: Sequence[Sequence[_Piece]], first: _Piece) -> list[_Piece]:
    """The further lines of a value: close under it, begun in line with it, with no label before."""
    pieces, last = list[_Piece](), first
    while len(pieces) < _MAX_ROWS and (under := _next_under(rows, last, last, 1.7)):
        row = rows[under.span.row.index]
        is_in_line = abs(under.span.left - first.span.left) < 1.5 * first.span.height or (
            len(last.span.text) > 40 and under.span.left < first.span.left
        )
        is_labelled = any(x.likeness and x.span.start < under.span.start for x in row)
        is_label = under.likeness >= _LIKELY and (
            under.likeness == _CERTAIN or len(last.span.text) < 40
        )
        if is_label or is_labelled or not is_in_line:
            break
        under.is_used = True
        pieces.append(last := under)
    return pieces
