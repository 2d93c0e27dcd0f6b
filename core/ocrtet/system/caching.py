"""`cached_property` without a lock.

Before Python 3.12, the standard one has a single lock for all objects of a class. A request that is
paused inside such a property would hold up every other request that needs it.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """A pydantic model must list it in its `ignored_types`."""

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
