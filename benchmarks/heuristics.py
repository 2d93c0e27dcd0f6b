"""Each heuristic of the pipeline, and how to switch it off."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from unittest.mock import patch

from ocrtet_ocr import detect, page
from ocrtet_ocr.geometry import NO_QUADS
from ocrtet_ocr.quality import PRESETS
from ocrtet_ocr.recognize import correct, orient, reread
from ocrtet_ocr.recognize.correct.confusables import CONFUSABLES


@contextmanager
def _without(steps, step):
    index = steps.index(step)
    del steps[index]
    try:
        yield
    finally:
        steps.insert(index, step)


def _set(target, value):
    return lambda: patch(f"ocrtet_ocr.{target}", value)


def _without_view(view):
    preset = PRESETS["balanced"]
    views = tuple(other for other in preset.views if other is not view)
    return lambda: patch.dict(PRESETS, balanced=replace(preset, views=views))


def _never(*_):
    return False


def _as_given(first, *_):
    return first


def _the_run(boxes, bands, run, x):
    return run


def _no_pairs(pairs, *_):
    return [False] * len(pairs)


def _each_of(steps):
    return {step.__name__: partial(_without, steps, step) for step in steps}


DETECTION = {
    **_each_of(detect.CLEANINGS),
    **_each_of(detect.REPAIRS),
    "small text at a larger scale": _set("detect.scales.small_text_region", _never),
    "print too small to detect": _set("detect.scales._undetected", lambda *_: NO_QUADS),
    "large text at a smaller scale": _set("detect.LARGE_TEXT", 10**6),
    "no 1 from a broken rule": _set("detect.missed._is_false_one", _never),
    "thinned lines": _set("detect.merging._THINNED", 0),
    "without_fragments": _set("detect.without_fragments", _as_given),
    "join_overlapping": _set("detect.join_overlapping", _as_given),
}
RECOGNITION = {
    "choose_blur": _set("recognize.calibrate.choose_blur", _as_given),
    "stray marks": _set("recognize.limits._MARK_SIZE", 0),
    **_each_of(orient.CHECKS),
    **_each_of(reread.RULES),
    **_each_of(correct.RULES),
    **{f"the view {x.name}": _without_view(x) for x in PRESETS["balanced"].views[1:]},
    **{
        f"second reading: {name}": _set(f"recognize.reread.doubtful_words.{name}", _never)
        for name in ("_is_number", "_is_unlisted", "is_crowded")
    },
    **{
        f"confusables: {x.measure.__name__}": partial(_without, CONFUSABLES, x) for x in CONFUSABLES
    },
}
DECODING = {
    "spaces at wide gaps": _set("recognize.engine.spaces._wide_gaps", _no_pairs),
    "a space between amounts": _set("recognize.engine.spaces._between_amounts", lambda _: ()),
    "a space before j": _set("recognize.engine.spaces._HINT_BEFORE_J", 0.04),
    "no space beside a 1": _set("recognize.engine.spaces._digits_in_step", _no_pairs),
    "no space inside a field": _set("recognize.engine.spaces._is_inside_field", _never),
}
LAYOUT = {
    "split_at_gutters": lambda: patch.object(page, "split_at_gutters", _as_given),
    "refined skew": _set("geometry._LONG_LINE", 0),
    "running heads": _set("layout.columns._without_margins", lambda boxes: [boxes]),
    "display type last": _set("layout.columns._with_display_type_last", _as_given),
    "tables at a column's end": _set("layout.columns.outside_tables", _the_run),
    "rows of figures": _set("layout.with_rows_spanned", _as_given),
    "insets across a gutter": _set("layout.columns._cut_around_insets", _never),
    "headlines in pieces": _set("layout.boxes._close_headlines", _never),
}
