"""Read a PDF's entries, any of which may be missing or of another type than it should be."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pikepdf


def entry(holder: Any, *keys: str) -> Any:
    """What lies at the end of this path of keys, or None."""
    for key in keys:
        holder = (
            holder.get(key) if isinstance(holder, pikepdf.Dictionary | pikepdf.Stream) else None
        )
    return holder


def dictionaries(holder: Any, *keys: str) -> list[Any]:
    """Those in the array at the end of this path."""
    items = entry(holder, *keys)
    is_list = isinstance(items, pikepdf.Array)
    return [x for x in items if isinstance(x, pikepdf.Dictionary)] if is_list else []


def with_kids(roots: list[Any], *keys: str) -> Iterator[Any]:
    """These dictionaries and all that the keys lead to. Each comes once, even in a loop."""
    waiting, seen = roots[::-1], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, pikepdf.Dictionary) and not (item.is_indirect and item.objgen in seen):
            seen.add(item.objgen)
            yield item
            for key in keys:
                waiting += [item.get(key), *dictionaries(item, key)[::-1]]
