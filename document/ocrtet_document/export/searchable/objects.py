"""Read and edit PDF objects, any entry of which may be missing or have the wrong type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import pikepdf

MAX_NUMBER = 2**31 - 1
"""The largest that PDF/A allows."""


def entry(holder: Any, *keys: str) -> Any:
    """What lies at the end of this path of keys, or None."""
    for key in keys:
        has_keys = isinstance(holder, pikepdf.Dictionary | pikepdf.Stream)
        holder = holder.get(key) if has_keys else None
    return holder


def dictionaries(holder: Any, *keys: str) -> list[Any]:
    """The dictionaries in the array at the end of this path of keys."""
    items = entry(holder, *keys)
    is_list = isinstance(items, pikepdf.Array)
    return [x for x in items if isinstance(x, pikepdf.Dictionary)] if is_list else []


def with_kids(roots: list[Any], *keys: str) -> Iterator[Any]:
    """These dictionaries and all that the keys lead to. Each comes once, even in a cycle."""
    waiting, seen = roots[::-1], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, pikepdf.Dictionary) and not (item.is_indirect and item.objgen in seen):
            seen.add(item.objgen)
            yield item
            for key in keys:
                waiting += [item.get(key), *dictionaries(item, key)[::-1]]


def annotations_of(pdf: pikepdf.Pdf) -> list[Any]:
    return [x for page in pdf.pages for x in dictionaries(page.obj, "/Annots")]


def has_scripts(pdf: pikepdf.Pdf) -> bool:
    return entry(pdf.Root, "/Names", "/JavaScript") is not None


def filters_of(stream: Any) -> list[str]:
    filters = stream.get("/Filter", pikepdf.Array())
    return [str(x) for x in (filters if isinstance(filters, pikepdf.Array) else [filters])]


def keep_only(holder: pikepdf.Object, keys: Iterable[str]) -> None:
    for key in set(holder.keys()).difference(keys):
        del holder[key]
