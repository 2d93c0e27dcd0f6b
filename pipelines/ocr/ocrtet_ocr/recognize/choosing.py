"""Share out a page's lines among the loaded recognisers.

One leads, and reads every line. Another joins only when a probe shows that it is needed. It then
reads the lines that are still in doubt, and takes those that it reads better.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ocrtet_client import InvalidOptions
from ocrtet_document.text.english import commonness
from ocrtet_ocr.language.homoglyphs import SCRIPTS
from ocrtet_ocr.language.tags import how_to_load, languages_in
from ocrtet_ocr.recognize import sample
from ocrtet_ocr.recognize.claims import Claim, Share, read_by
from ocrtet_ocr.recognize.draft import Line, Pass
from ocrtet_ocr.recognize.orientation import first_turn
from ocrtet_ocr.recognize.probing import UNREAD, best_candidate, is_english, probes_for
from ocrtet_ocr.recognize.reader import Reader
from ocrtet_ocr.recognize.widths import page_width_scale

_PROBES = 2  # of each kind, in one round
_SETTLED = 0.9
_COMMON = 3
_WHOLE_PAGE = 0.2  # the share of lines with accents from which all go to the recogniser for them


def readers_for(option: str, loaded: Sequence[Reader]) -> list[Reader]:
    """Those that may read a page, given its option `language`."""
    needed = set()
    for language in languages_in(option):
        reader = next((x for x in loaded if x.reads(language)), None)
        if not reader:
            raise InvalidOptions(f"{language.name} is not loaded. {how_to_load(language)}")
        needed.add(reader)
    return [reader for reader in loaded if reader in needed or not needed]


def share_out(shares: Sequence[Share], first_passes: Sequence[Pass]) -> list[Share]:
    """Those that got any lines, the busiest first. Each has read its lines once."""
    first, *others = shares
    lead = _lead(first, others) if others else first
    lead.apply(first_passes)
    if not others:
        return [lead]
    claims, untried = lead.claims(), [share for share in others if share is not lead]
    if not lead.is_general and lead is not first:
        first.draft = replace(first.draft, turn=lead.draft.turn)
        pairs = zip(claims, _challenged(claims, first), strict=True)
        own_digits = lead.draft.has_own_digits
        claims = [held if _is_mistaken(won, held, own_digits) else won for held, won in pairs]
    while untried and (found := _next_needed(claims, untried)):
        untried.remove(found.share)
        if found.share.is_general and lead.is_general:
            found.share.apply(first_passes)  # so the page reads as with its language named
            claims = _best_of(claims, dict(zip(claims, found.share.claims(), strict=True)))
        else:
            _take_bearings(found)
            claims = _challenged(claims, found.share)
    for share in shares:
        share.draft = replace(share.draft, lines=[x.line for x in claims if x.share is share])
    return sorted((x for x in shares if x.draft.lines), key=lambda x: -len(x.draft.lines))


def _lead(first: Share, others: Sequence[Share]) -> Share:
    """The first, unless it explains little of the longest lines and another does."""
    first.apply([sample.choose_height])
    first.draft, lines = sample.sampled_lines(first.draft, first.read)
    unread = [claim for line in lines if (claim := Claim(first, line)).coverage.share < 0.55]
    if 2 * len(unread) <= len(lines):
        return first
    if first.draft.options.orientation and lines[0].turn + 2 not in lines[0].readings:
        backwards = read_by(first, [replace(x, turn=x.turn + 2) for x in lines[:1]])
        if backwards[0].coverage.share > 0.75:
            return first
    found = best_candidate(probes_for(unread, others, _PROBES), first.draft.options.orientation)
    if not found:
        return first
    if not found.share.is_general:
        _take_bearings(found)
    return found.share


def _is_mistaken(general: Claim, lead: Claim, own_digits: bool) -> bool:
    """Whether the general recogniser took a few signs of the page's script for its own."""
    text, held = general.line.reading.text, lead.line.reading
    if len(text) < 4 and own_digits:
        return True
    if len(text) == 1 and text.isalpha():
        return True
    has_lookalikes = any(script in SCRIPTS[1:] for script in lead.share.reader.profile.scripts)
    is_word = text.isascii() and text.isalpha() and len(held.text) == len(text)
    return has_lookalikes and is_word and commonness(text) < _COMMON and held.confidence > 0.6


def _next_needed(claims: Sequence[Claim], untried: Sequence[Share]) -> Claim | None:
    # Until some line has been read well, the page may be upside down.
    is_upright = any(x.line.reading.evidence > 3 and x.coverage.share > 0.8 for x in claims)
    both_ways = claims[0].share.draft.options.orientation and not is_upright
    # A page that is known to mix scripts is searched for longer.
    for _ in range(len({claim.share for claim in claims})):
        probes = probes_for(claims, untried, _PROBES)
        if found := best_candidate(probes, both_ways):
            return found
        claims = [x for x in claims if all(x is not probe.holder for probe in probes)]
    return None


def _take_bearings(found: Claim) -> None:
    """A probe shows its recogniser which way the page runs, and how wide its type is."""
    draft, line = found.share.draft, found.line
    scale = page_width_scale([line.reading], [draft.strip(line, line.turn).natural_width], draft)
    found.share.draft = replace(draft, turn=line.turn, width_scale=scale)


def _challenged(claims: Sequence[Claim], share: Share) -> list[Claim]:
    held = [claim for claim in claims if not _is_settled(claim, share)]
    lines = [Line(x.line.quad) for x in held]
    if share.draft.options.orientation:
        lines = [replace(x, turn=first_turn(x, share.draft.turn)) for x in lines]
    return _best_of(claims, dict(zip(held, read_by(share, lines), strict=True)))


def _best_of(claims: Sequence[Claim], rivals: Mapping[Claim, Claim]) -> list[Claim]:
    alike = {x for x, rival in rivals.items() if x.share.is_general and rival.share.is_general}
    takes_all = sum(rivals[x].adds_to(x) for x in alike) > _WHOLE_PAGE * len(alike)
    won = {x: rival for x, rival in rivals.items() if rival.beats(x) or (takes_all and x in alike)}
    return [won.get(claim, claim) for claim in claims]


def _is_settled(claim: Claim, challenger: Share) -> bool:
    """Whether it is read in full, and in letters that the challenger could not read better."""
    reading = claim.line.reading
    if reading.confidence < _SETTLED or claim.coverage.worst_stretch(2)[2] >= UNREAD:
        return False
    if claim.share.is_general and challenger.is_general:
        return False
    return len(claim.own) >= 2 or (claim.share.is_general and is_english(reading.text))
