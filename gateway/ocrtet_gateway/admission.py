"""A bounded amount of work at once. Triton's own queue limits stall requests, so we do it here."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable

from ocrtet_client import Overloaded


class Budget:
    """Capacity that is handed out first come, first served."""

    def __init__(self, unit: str, capacity: Callable[[], int]) -> None:
        self.used = 0
        self.capacity = capacity
        self._unit = unit
        self._queue: deque[tuple[int, asyncio.Future[None]]] = deque()

    @property
    def waiting(self) -> int:
        return len(self._queue)

    async def take(self, amount: int, timeout: float | None) -> None:
        """Wait for capacity, or raise `Overloaded`. An amount above the capacity goes in alone."""
        turn = asyncio.get_running_loop().create_future()
        self._queue.append((amount, turn))
        self._admit()
        try:
            if not turn.done():
                await asyncio.wait([turn], timeout=timeout)
            if not turn.done():
                raise self._refusal()
        except BaseException:
            if turn.done():
                self.used -= amount
            else:
                self._queue.remove((amount, turn))
            self._admit()
            raise

    def take_now(self, amount: int, held: int) -> None:
        """Add to what a caller holds, at once: two holders could wait on each other for ever."""
        if self.used + amount > self.capacity() and self.used > held:
            raise self._refusal()
        self.used += amount

    def give_back(self, amount: int) -> None:
        self.used -= amount
        self._admit()

    def _refusal(self) -> Overloaded:
        return Overloaded(
            f"The server has its limit of {self.capacity():,} {self._unit} in flight "
            f"(--max-{self._unit}-in-flight); try again shortly."
        )

    def _admit(self) -> None:
        while self._queue and (not self.used or self.used + self._queue[0][0] <= self.capacity()):
            amount, turn = self._queue.popleft()
            self.used += amount
            turn.set_result(None)
