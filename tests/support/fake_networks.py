"""A made-up script, and two tiny networks that read it, so that the pipeline runs with no weights.

A character is a block. The red of its upper half says which it is, and the blue how doubtful it
is. Its lower half is black, which shows which way up it stands.
"""

import cv2
import numpy as np
from PIL import Image

from ocrtet_ocr.networks.gears import DETECTOR_GEARS, recognizer_gears
from ocrtet_ocr.networks.profiles import Profile
from ocrtet_ocr.readings import LETTERS
from ocrtet_ocr.recognize import Reader

ALPHABET = "abcdefgh0123456789"
_RED = 12


def blocks(text, size=20, doubt=0.0):
    """One line as an image, with no margin."""
    pitch = round(0.8 * size)
    line = np.full((size, pitch * len(text) - size // 4, 3), 255, np.uint8)
    for place, character in enumerate(text):
        if character != " ":
            cell = line[:, place * pitch : (place + 1) * pitch - size // 4]
            cell[:] = 0
            cell[: size // 2] = (_RED * (ALPHABET.index(character) + 2), 0, round(200 * doubt))
    return Image.fromarray(line)


def page_of(lines, canvas=(640, 480)):
    """`lines` maps a top left corner to a text or to an image."""
    page = Image.new("RGB", canvas, "white")
    for corner, line in lines.items():
        page.paste(blocks(line) if isinstance(line, str) else line, corner)
    return page


class BlockDetector:
    """Like DB, it marks the shrunken core of each line. It misses what is under 7 pixels thick."""

    gears = DETECTOR_GEARS

    def __init__(self):
        self.calls = 0

    def run(self, batch):
        self.calls += 1
        ink = (batch[0, ..., 1] < 128).view(np.uint8)
        lines = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((25, 25), np.uint8))
        return [255 * cv2.erode(lines, np.ones((7, 7), np.uint8))[None, None]]


class BlockRecognizer:
    """Like CTC, it loses a character that has under a column, and doubts one that is upside down."""

    def __init__(self, profile):
        self.gears, self.shapes = recognizer_gears(profile), []

    def run(self, batch, allowed):
        assert batch.shape in self.gears
        self.shapes.append(batch.shape)
        best = np.zeros((len(batch), batch.shape[2] // 8), np.int32)
        confidence = np.ones(best.shape, np.float32)
        latin = np.zeros((*best.shape, len(LETTERS) + 2), np.float32)
        for row, line in enumerate(batch):
            upper, lower = (line[round(share * len(line))].astype(int) for share in (0.38, 0.62))
            edges = np.flatnonzero(np.diff(upper[:, 1] < 64, prepend=False, append=False))
            runs = edges.reshape(-1, 2)
            for (start, end), before in zip(runs, np.roll(runs[:, 1], 1), strict=True):
                middle = (start + end) // 2
                if end - start < 8:
                    continue
                upright = lower[middle, 0] < _RED < upper[middle, 0]
                label = np.clip(round(upper[middle, 0] / _RED) - 1, 1, len(ALPHABET))
                best[row, middle // 8] = label * allowed[row, label]
                confidence[row, middle // 8] = 1 - upper[middle, 2] / 200 if upright else 0.3
                if start - before > end - start:
                    latin[row, (start + before) // 16, -1] = 1
        return [best, confidence, latin]

    def close(self):
        pass


def block_reader(**traits):
    """A reader, and its recogniser, which notes the shapes that it is given."""
    profile = Profile(**{"soften_edges": False, "infer_spaces": False, **traits})
    recognizer = BlockRecognizer(profile)
    return Reader(recognizer, ALPHABET, profile=profile, model="blocks"), recognizer
