"""The chance that a word is right.

A recogniser's own probabilities are too high, and averaging them over a word hides its one bad
character. So a logistic model weighs what is known of each word. `benchmarks/confidence.py` fits
its weights, and measures how often words are wrong at each confidence.
"""

from __future__ import annotations

import math
import re
from itertools import pairwise
from statistics import median
from string import punctuation

from ocrtet.system.watchdog import with_progress
from ocrtet_document.text.english import commonness
from ocrtet_document.text.scripts import WORD, is_cjk
from ocrtet_ocr.geometry import thicknesses
from ocrtet_ocr.recognize.reread.spans import Span
from ocrtet_ocr.recognize.state import HIGH_CONFIDENCE, LineState, PageState

WEIGHTS = {
    "constant": 0.07,
    "scene": -1.52,
    "few weak words": 0.48,
    "weakest character": 1.03,
    "line": 0.33,
    "needed a check": 0.17,
    "the recognisers differ": -0.97,
    "another view differs": -0.11,
    "corrected": -0.5,
    "commonness": 0.28,
    "unlisted letters": -0.7,
    "ideograph": -0.26,
    "one character": -0.56,
    "alone in its box": -0.21,
    "number": -0.24,
    "confusable": -0.38,
    "capitals": -0.25,
    "wide gap": -0.06,
    "at an end of its line": -0.45,
    "small print on a worn page": -0.28,
}
"""What each piece of evidence adds to the logarithm of the odds that a word is right."""

_CONFUSABLE = re.compile(r"[0O1lI|]")
_USUALLY_WEAK, _FEW_WORDS = 0.02, 25  # a page with few words is taken to be like most pages
_WORN = 0.03  # the fraction of a page's words that are weak
_SMALL_PRINT = 24  # a line's height in pixels
_UNPROVEN = 0.98
"""The most for small print on a worn page, where a word can be misread with no sign of doubt, for
a number on which the recognisers differ, and for those of single scripts, which were not fitted."""


def word_confidences(page: PageState) -> dict[LineState, list[float]]:
    """For each character of each line, the confidence of its word. A space has its own."""
    lines = list(Span.whole_lines(page))
    words = [x.over(*found.span()) for x in lines for found in WORD.finditer(x.text)]
    weak = sum(word.lowest_confidence < HIGH_CONFIDENCE for word in words)
    wear = (weak + _USUALLY_WEAK * _FEW_WORDS) / (len(words) + _FEW_WORDS)
    most = 1 if page.reader.is_multilingual else _UNPROVEN
    confidences = {x.line: [c.confidence for c in x.characters] for x in lines}
    for word in with_progress(words):
        chance = min(most, chance_of(_evidence(page, word, wear)))
        confidences[word.line][word.first : word.last] = [chance] * len(word.characters)
    return confidences


def chance_of(evidence: dict[str, float]) -> float:
    chance = 1 / (1 + math.exp(-sum(WEIGHTS[name] * value for name, value in evidence.items())))
    is_disputed = evidence["number"] and evidence["the recognisers differ"]
    return min(chance, _UNPROVEN if is_disputed or evidence["small print on a worn page"] else 1)


def _evidence(page: PageState, word: Span, wear: float) -> dict[str, float]:
    text, characters, line = word.text, word.characters, word.line
    letters, is_ideograph = text.strip(punctuation), is_cjk(text[0])
    # The first recogniser has no opinion of a word that it cannot spell.
    can_spell = page.reader.quick and page.reader.quick.letters >= set(text)
    first = word.part_of(line.quick_reading).text if line.quick_reading and can_spell else text
    steps = [b.middle - a.middle for a, b in pairwise(characters) if a.text.isalnum()]
    is_listed, has_letters = len(letters) > 1 and commonness(letters), any(map(str.isalpha, text))
    return {
        "constant": 1,
        "scene": page.is_scene,
        "few weak words": _certainty(1 - wear),
        "weakest character": _certainty(min(c.confidence for c in characters)),
        "line": _certainty(line.reading.confidence),
        "needed a check": any(c.checked for c in characters),
        "the recognisers differ": first != text,
        "another view differs": any(c.alternatives for c in characters),
        "corrected": any(c.corrected for c in characters),
        "commonness": commonness(letters) if is_listed else 0,
        "unlisted letters": math.log(len(letters)) if letters.isalpha() and not is_listed else 0,
        "ideograph": is_ideograph,
        "one character": len(letters) < 2 and not is_ideograph,
        "alone in its box": len(line.reading.text) == 1,
        "number": any(map(str.isdigit, text)) and not has_letters,
        "confusable": has_letters and not is_listed and bool(_CONFUSABLE.search(text)),
        "capitals": letters.isupper(),
        "wide gap": math.log(max(steps) / median(steps)) if steps and median(steps) > 0 else 0,
        "at an end of its line": word.first == 0 or word.last == len(line.reading.text),
        "small print on a worn page": wear > _WORN and bool(thicknesses(line.quad) < _SMALL_PRINT),
    }


def _certainty(confidence: float) -> float:
    """The number of nines: 1 for 0.9, 2 for 0.99, and so on up to 4."""
    return -math.log10(max(1e-4, 1 - confidence))
