"""Whether a document is an invoice, a receipt, or neither and so a form."""

from __future__ import annotations

from ocrtet_fields.findings import Findings
from ocrtet_fields.printed import Printed
from ocrtet_fields.vocabulary import vocabulary

_TILL_COLUMNS = 34  # line heights, which a till's roll is narrower than


def kind_of(printed: Printed, found: Findings) -> str:
    """`found` is what reading it as an invoice gave."""
    words = vocabulary("invoice", "credit_note", "number", "receipt")
    labels = [
        x for x in printed.all_labels(words) if len(x.span.row.phrase_at(x.span.start).text) < 40
    ]
    is_titled = any(label.roles != {"receipt"} for label in labels)
    till_words = len({label.span.text.lower() for label in labels if "receipt" in label.roles})
    total = found.fields.get("total")
    is_summed = bool(total and (found.has_labelled_total or "total" in found.proven))
    spans = [row.span() for row in printed.rows]
    width = max((x.right for x in spans), default=0) - min((x.left for x in spans), default=0)
    is_narrow = (
        bool(spans) and width < _TILL_COLUMNS * sorted(x.height for x in spans)[len(spans) // 2]
    )
    is_filled_in = 2 * sum(":" in row.text for row in printed.rows) > len(printed.rows)
    if not (
        is_summed
        or found.confirmed
        or (total and (is_titled or (is_narrow and not is_filled_in)))
        or (is_titled and "number" in found.fields)
        or (is_narrow and till_words)
    ):
        return "form"
    is_paid_in_cash = any(check.name == "cash_less_change" for check in found.checks)
    is_from_a_till = (
        is_paid_in_cash
        or (is_narrow and (till_words > 0 or not is_titled))
        or (till_words > 1 and not is_titled)
    )
    return "receipt" if is_from_a_till else "invoice"
