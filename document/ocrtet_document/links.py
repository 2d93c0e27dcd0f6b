"""Give each word the address of the link that lies on it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ocrtet_client import Page


class PageLink(NamedTuple):
    url: str
    left: float
    top: float
    right: float
    bottom: float


def add_links(page: Page, links: Sequence[PageLink]) -> None:
    """A page that a step may mask gets none, since that step has not seen their addresses."""
    words = [word for line in page.lines for word in line.words]
    if page.redactions is not None or not (links and words):
        return
    boxes = np.array([word.box for word in words])
    starts, ends = boxes.min(axis=1), boxes.max(axis=1)
    # The smallest goes last, and so wins where links overlap.
    for link in sorted(links, key=lambda x: (x.left - x.right) * (x.bottom - x.top)):
        shared = np.minimum(ends, (link.right, link.bottom)) - np.maximum(starts, link[1:3])
        for index in np.flatnonzero((shared > 0.4 * (ends - starts)).all(axis=1)):
            words[index].link = link.url
