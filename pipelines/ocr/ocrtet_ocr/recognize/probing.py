"""Find which other recogniser a page needs, by trying each on a few short stretches.

Only what the recognisers so far have left unexplained is tried, so a page that they read well
costs nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocrtet_document.text.english import commonness
from ocrtet_ocr.geometry import section, turned
from ocrtet_ocr.language import homoglyphs
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.accents import lost_accents
from ocrtet_ocr.recognize.claims import Claim, Share, read_by
from ocrtet_ocr.recognize.draft import Line

# In heights of the line.
_STRETCH = 5
_SHORTEST = 1.5
UNREAD = 0.45
"""This much unread ink in one stretch may be letters of another script."""

_OTHER_SCRIPT = 0.55  # under this share of its ink read, a stretch may be in any script
_LEGIBLE = 0.8
_WORD = re.compile(r"[^\W\d_]{3,}")


class Probe(NamedTuple):
    holder: Claim
    start: float
    end: float
    candidates: Sequence[Share]

    def stretch(self, turns: int = 0) -> Line:
        """As a line of its own, with what the holder read there."""
        line, scale = self.holder.line, 1 / (self.end - self.start)
        quad = turned(section(turned(line.quad, line.turn), self.start, self.end), -line.turn)
        whole = line.reading.moved(-self.start * scale, (1 - self.start) * scale)
        return Line(quad, (line.turn + turns) % 4).with_reading(Reading(whole.within(0, 1)))


def probes_for(claims: Sequence[Claim], candidates: Sequence[Share], most: int) -> list[Probe]:
    """The likeliest few of each kind: unread ink, Latin lookalikes, and lost accents."""
    long = [x for x in claims if x.share.draft.strip(x.line, x.line.turn).aspect >= _SHORTEST]
    worst = [(*claim.coverage.worst_stretch(_STRETCH), claim) for claim in long]
    general = [x for x in candidates if x.is_general]
    similar = [x for x in candidates if x.is_general or _has_lookalikes(x)]
    unread, partly = [], []
    for start, end, ink, claim in sorted(worst, key=lambda found: -found[2]):
        is_scraps = claim.coverage.share_within(start, end) < _OTHER_SCRIPT
        if ink >= UNREAD and (is_scraps or claim.line.reading.confidence < _LEGIBLE):
            unread.append(Probe(claim, start, end, candidates))
        elif ink >= UNREAD and not is_english(Reading(claim.line.reading.within(start, end)).text):
            partly.append(Probe(claim, start, end, similar))
    accented = _accented(long, general) if general else iter(())
    return [
        *unread[:most],
        *partly[:most],
        *(x for _, x in zip(range(3 * most), accented, strict=False)),
    ]


def best_candidate(probes: Sequence[Probe], both_ways: bool) -> Claim | None:
    """The reading that shows most clearly that its recogniser is needed."""
    for turns in (0, 2) if both_ways else (0,):
        shown = []
        for share in dict.fromkeys(x for probe in probes for x in probe.candidates):
            own = [probe for probe in probes if share in probe.candidates]
            claims = read_by(share, [probe.stretch(turns) for probe in own])
            for probe, claim in zip(own, claims, strict=True):
                if _shows_need(claim, Claim(probe.holder.share, probe.stretch())):
                    shown.append(claim)
        if shown:
            return max(shown, key=lambda claim: claim.strength)
    return None


def is_english(text: str) -> bool:
    words = _WORD.findall(text)
    return bool(words) and all(map(commonness, words))


def _shows_need(claim: Claim, holder: Claim) -> bool:
    if claim.line.reading.confidence < _LEGIBLE or not claim.beats(holder):
        return False
    if claim.share.is_general and holder.share.is_general:
        return claim.adds_to(holder)
    return len(claim.own) >= 2 and claim.coverage.share > _OTHER_SCRIPT


def _has_lookalikes(share: Share) -> bool:
    return any(script in homoglyphs.SCRIPTS for script in share.reader.profile.scripts)


def _accented(claims: Sequence[Claim], candidates: Sequence[Share]) -> Iterator[Probe]:
    for claim in claims:
        reading, draft = claim.line.reading, claim.share.draft
        rare = [x for x in _WORD.finditer(reading.text) if commonness(x[0]) < 4]
        places = lost_accents(draft, claim.line) if rare and claim.share.is_general else []
        reach = 0.3 / draft.strip(claim.line, claim.line.turn).aspect
        for word in rare:
            start, end = (
                reading.characters[word.start()].start,
                reading.characters[word.end() - 1].end,
            )
            if any(start <= place <= end for place in places):
                yield Probe(claim, max(0, start - reach), min(1, end + reach), candidates)
