"""Pages drawn from a seed, so that every character on them is known.

Each kind is one that users of OCR tools report faults with.
"""

import random

from drawn import forms, marred, tables
from drawn.paper import Sample

KINDS = {
    kind.__name__: kind
    for kind in (
        tables.statement,
        tables.small_print,
        tables.digit_grid,
        tables.tight_digits,
        tables.signs,
        tables.quantities,
        tables.invoice,
        forms.contents,
        forms.comb,
        forms.identifiers,
        forms.code,
        forms.columns,
        forms.margin_stamp,
        forms.poster,
        forms.vertical_japanese,
        marred.sealed,
        marred.watermarked,
        marred.fax,
        marred.dot_matrix,
    )
}


def sample(kind: str, seed: int) -> Sample:
    return KINDS[kind](random.Random(f"{kind} {seed}"))
