"""Who sold and who bought. Any phrase may be a name, and is scored by what stands around it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from ocrtet_client.fields import Value
from ocrtet_document.text.scripts import is_unspaced
from ocrtet_fields.invoices.references import tax_id_candidates
from ocrtet_fields.layout import Span, below, value_of
from ocrtet_fields.printed import SEPARATORS, Printed
from ocrtet_fields.values.identifiers import is_valid_tax_id
from ocrtet_fields.vocabulary import bare, vocabulary

_SIDES = ("seller", "buyer", "recipient")
_OTHER_WORDS = (
    *("invoice", "credit_note", "receipt", "no_name", "number", "other_number", "date"),
    *(
        "weak_date",
        "other_date",
        "tax_id",
        "total",
        "grand_total",
        "description_column",
        "quantity_column",
    ),
)
_TOP_ROWS = 25
_LAST_ROWS = 15
_BLOCK_HEIGHTS = 14  # how far under its label an address may reach
_NAME_ENDS = re.compile(r" ?[•·●|] ?| [-–] (?=.*\d)|, (?=.*\d)| ?\((?=[^)]*\d{4})")
_DOMAIN = re.compile(r"(?:www\.|@|//)([a-z0-9-]{3,})\.[a-z]", re.IGNORECASE)
_POSTCODE = re.compile(r"(?<![\d-])\d{4,6}(?![\d-])|\b[A-Z]{1,2}\d\w? \d[A-Z]{2}\b")


@dataclass(slots=True)
class _Name:
    spans: list[Span]
    score: float


class Parties:
    def __init__(self, printed: Printed, items_start: int) -> None:
        """`items_start` is the index of the row at which the letterhead has ended."""
        self._printed, self._items_start = printed, items_start
        self._sides: dict[Span, str] = {}
        """For each phrase in the block under a label such as "Bill to", that label's role."""
        self._named: dict[str, list[Span]] = {side: [] for side in _SIDES}
        for label, roles in printed.all_labels(vocabulary(*_SIDES)):
            self._add_block(label, min(roles))
        self._height = median([row.heights[0] for row in printed.rows] or [1])
        top = [x for row in printed.rows[:_TOP_ROWS] for x in row.phrases]
        self._first_address = next(
            (
                x.row.index
                for x in top
                if self._is_an_address(x)
                and self._could_be_a_name(x)
                and not self._side_of(x)
                and "#" not in x.text
            ),
            _TOP_ROWS,
        )
        wordy = (x for x in top if self._could_be_a_name(x) and not self._is_other_wording(x))
        self._wordy_rows = sorted({x.row.index for x in wordy})
        self._domains = {bare(name) for name in _DOMAIN.findall(printed.text)}
        self._all_text = bare(printed.text[:20_000] + printed.text[20_000:][-5000:])

    def fields(self, has_buyer: bool) -> dict[str, Value]:
        found = {}
        seller = max(self._sellers(), key=lambda name: name.score, default=None)
        if seller and seller.score > 0:
            found["seller"] = value_of(seller.spans, certainty=min(1, 0.4 + seller.score / 8))
        if buyer := self._buyer(seller if has_buyer else None):
            found["buyer"] = value_of([buyer], certainty=0.9 if self._named["buyer"] else 0.5)
        return found

    def tax_id(self) -> tuple[Value, bool] | None:
        """The seller's, and whether its check digits hold and no other could be meant."""
        words = vocabulary("buyer", "your")
        own = [
            (span, value)
            for span, value in tax_id_candidates(self._printed)
            if self._side_of(span) not in ("buyer", "recipient")
            and not any(
                0 <= span.start - x.span.end < 35 for x in self._printed.labels(words, span.row)
            )
        ]
        valid = Counter(value for _, value in own if is_valid_tax_id(value))
        if not own:
            return None
        # Of two that are unlabelled, the buyer's is near the top and the seller's in the footer.
        span, value = max(
            own,
            key=lambda x: (
                self._side_of(x[0]) == "seller",
                x[1] in valid,
                x[1][0].isalpha(),
                x[0].row.index,
            ),
        )
        is_only = len({x for _, x in own if x in valid or x[:2].isalpha()}) == 1
        return value_of([span], value, 1 if is_only else 0.7), is_only and value in valid

    def _side_of(self, span: Span) -> str | None:
        return self._sides.get(span.row.phrase_at(span.start))

    def _add_block(self, label: Span, side: str) -> None:
        row, phrase = label.row, label.row.phrase_at(label.start)
        rest = row.span(label.end, row.phrase_at(label.end - 1).end)
        has_colon = rest.text[:1] in (":", "：") or rest.text.endswith(":")
        if (
            not (has_colon or len(rest.text) < 2 or rest.text[0] == "/")
            or label.start - phrase.start > 16
        ):
            return
        if label.start > phrase.start and not (has_colon and " " in label.text):
            return
        after = next((x for x in row.phrases if x.start > phrase.end), None)
        inline = rest.part(len(re.split("[:：]", rest.text)[0]) + 1) if has_colon else None
        is_beside = after and has_colon and after.left - phrase.right < 8 * label.height
        is_beside = (
            is_beside and after and not after.text.endswith(":") and not self._has(after, *_SIDES)
        )
        start = inline or (after if is_beside else None) or phrase
        block = [*([start] if start is not phrase else []), *self._under(start)]
        self._sides |= {x.row.phrase_at(x.start): side for x in block}
        for span in block[:3]:
            if self._has(span, "party_name") and len(span.text) < 8:  # "Name:", and then the name
                self._named[side] += [x for x, _ in self._printed.beside(span)][:1]
                break
            if self._could_be_a_name(span) and not span.text.endswith(":"):
                self._named[side].append(span)
                break

    def _under(self, top: Span) -> Iterator[Span]:
        last = top
        for span in below(self._printed.rows, top, _BLOCK_HEIGHTS):
            if span.middle - last.middle > 3.2 * max(span.height, top.height):
                return
            yield (last := span)

    def _sellers(self) -> Iterator[_Name]:
        for span in self._named["seller"]:  # with neither, it may be the salesperson
            is_firm = self._has_legal_form(span) or self._precedes_an_address(span)
            yield _Name([span], self._score(span) + (3 if is_firm else 1))
        rows = self._printed.rows
        for row in rows:
            is_on_top = row.index < min(_TOP_ROWS, self._items_start) and row.page == rows[0].page
            if is_on_top or row.index < 120 or row.index >= len(rows) - _LAST_ROWS:
                for span in self._names_in(row.phrases):
                    if is_on_top or self._has_legal_form(span):
                        yield _Name(self._with_lines_above(span), self._score(span))
        yield from self._labelled_names()

    def _labelled_names(self) -> Iterator[_Name]:
        """Chinese invoices have two rows "Name", and the side's own label is printed downwards."""
        labels = [x.span for x in self._printed.all_labels(vocabulary("party_name"))]
        names = [
            name
            for label in labels
            for name, usual in list(self._printed.beside(label))[:1]
            if not label.text.isascii() and usual > 0.9 and self._has_legal_form(name)
        ]
        if len(names) >= 2:
            self._named["buyer"].insert(0, names[0])
            yield _Name([names[1]], 9)

    def _names_in(self, phrases: list[Span]) -> Iterator[Span]:
        # A till's large letters leave wide gaps between the words of one name.
        spans = phrases[:1]
        for phrase in phrases[1:]:
            last = spans[-1]
            is_near = phrase.left - last.right < 1.6 * phrase.height and len(phrases) == 2
            is_alike = (
                abs(phrase.height - last.height) < 0.3 * last.height
                and phrase.text.isupper() == last.text.isupper()
            )
            spans[-1:] = (
                [last.row.span(last.start, phrase.end)] if is_near and is_alike else [last, phrase]
            )
        for span in spans:
            end = _NAME_ENDS.search(span.text)
            name = span.part(0, end.start()) if end and end.start() > 3 else span
            if self._could_be_a_name(name := name.stripped(SEPARATORS.replace(".", "") + "<~")):
                yield name

    def _could_be_a_name(self, span: Span) -> bool:
        letters = sum(2 if is_unspaced(x) else 1 for x in span.text if x.isalpha())
        return letters >= 3 and len(span.text) <= 70 and letters >= 0.5 * len(span.text)

    def _score(self, span: Span) -> float:
        text, key, index = span.text, bare(span.text), span.row.index
        rank = bisect_left(self._wordy_rows, index)
        has_form = self._has_legal_form(span)
        score = 1.8 * has_form + 1.6 * 0.7**rank + 0.5 * (index < self._items_start)
        score += 1.0 * (index <= self._first_address)
        score += 0.9 * min(1.0, max(-0.5, span.height / self._height - 1))
        is_town = any(key in bare(x.text) and self._is_an_address(x) for x in self._under(span))
        score += (
            0.5 * min(2, self._all_text.count(key) - 1) * (len(key) > 3) * (-1 if is_town else 1)
        )
        score += 1.2 * any(
            key.startswith(x) or (len(key) > 3 and x.startswith(key)) for x in self._domains
        )
        score += 0.9 * self._precedes_an_address(span) + 0.3 * (span.confidence - 1)
        score -= 4 * (self._side_of(span) in ("buyer", "recipient"))
        score -= (0.8 if has_form else 2.5) * self._is_other_wording(span)
        score -= 3.5 * bool(self._is_an_address(span) and not has_form)
        score -= 2 * bool(re.search(r"[:：@!?]|www\.|\.com", text)) + 0.5 * text.islower()
        return score - 0.3 * max(0, len(text.split()) - 6) - 0.6 * (len(key) < 4)

    def _is_other_wording(self, span: Span) -> bool:
        labels = self._printed.labels(vocabulary(*_OTHER_WORDS, *_SIDES), span.row)
        known = [x for x in labels if x.span.shares_text_with(span)]
        roles = {role for label in known for role in label.roles}
        share = sum(len(x.span.text) for x in known) / len(span.text)
        return share > (0.33 if roles & {"invoice", "receipt"} else 0.5) or "no_name" in roles

    def _is_an_address(self, span: Span) -> bool:
        if not any(map(str.isdigit, span.text)) or (
            self._has(span, "weak_number", "other_number", "tax_id")
            and not self._has(span, "street")
        ):
            return False
        is_numbered = re.match(r"\d+[A-Za-z]?(?:,? \w|, ?\w| &)", span.text) or re.search(
            r"[a-z.] \d{1,4}\w?$", span.text
        )
        return bool(
            self._has(span, "street")
            or is_numbered
            or ("#" not in span.text and _POSTCODE.search(span.text))
        )

    def _precedes_an_address(self, span: Span) -> float:
        lines = list(self._under(span))[:3]
        return next((1 - 0.3 * n for n, line in enumerate(lines) if self._is_an_address(line)), 0)

    def _has_legal_form(self, span: Span) -> bool:
        """Near its end, and not as all of it."""
        labels = self._printed.labels(vocabulary("legal_form"), span.row)
        inside = [x.span for x in labels if span.start < x.span.start and x.span.end <= span.end]
        return any(
            span.end - x.end < 12 and not x.text.islower() and x.text[0] != "-" for x in inside
        ) and not self._has(span, "other_number")

    def _with_lines_above(self, span: Span) -> list[Span]:
        """A legal form may end a name of several lines, which are then set alike."""
        spans = [span]
        while len(spans) < 3 and self._has_legal_form(span):
            first = spans[0]
            if not (upper := next(self._printed.above(first, 1.8), None)):
                break
            upper = next(
                (x for x in self._names_in(upper.row.phrases) if x.overlap(first) > 0), None
            )
            if not upper or self._is_an_address(upper) or self._is_other_wording(upper):
                break
            key, known = bare(upper.text), bare(" ".join(x.text for x in spans))
            is_alike = (
                abs(upper.height - first.height) < 0.35 * first.height and not upper.text.islower()
            )
            is_apart = self._has_legal_form(upper) and len(spans) == 1 and len(known) > 15
            if (
                not is_alike
                or is_apart
                or key[:5] == known[:5]
                or ":" in upper.text
                or len(key + known) > 60
            ):
                break
            spans.insert(0, upper)
        return spans

    def _buyer(self, seller: _Name | None) -> Span | None:
        """Without a label, it heads the first address that is not the seller's."""
        if self._named["buyer"] or not seller:
            return next(iter(self._named["buyer"]), None)
        own = bare(seller.spans[-1].text)
        for row in self._printed.rows[: min(_TOP_ROWS, self._items_start)]:
            for span in self._names_in(row.phrases):
                over = next(self._printed.above(span, 1.7), None)
                is_first = not over or len(over.text) > 40 or self._has(over, "recipient")
                key, lines = bare(span.text), list(self._under(span))[:4]
                is_plain = not (
                    self._is_other_wording(span) or self._is_an_address(span) or ":" in span.text
                )
                is_other = key not in own and own not in key + "".join(bare(x.text) for x in lines)
                if is_first and is_plain and is_other and sum(map(self._is_an_address, lines)) >= 2:
                    return span
        return None

    def _has(self, span: Span, *roles: str) -> bool:
        return any(
            x.span.shares_text_with(span)
            for x in self._printed.labels(vocabulary(*roles), span.row)
        )
