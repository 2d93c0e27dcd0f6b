"""Limits on the work in flight, shared fairly between callers.

Triton has queue limits of its own, but they stall a burst of requests by half a second.
"""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from ocrtet_client import Overloaded
from ocrtet_gateway.context import Caller

_RESERVE_DIVISOR = 6  # a sixth of the capacity is reserved for callers who hold none
_YIELD_SECONDS = 1  # jobs hold back this long after a direct request, since another may follow


def with_reserve(amount: int) -> int:
    """The capacity at which a single caller can use `amount`."""
    return amount * _RESERVE_DIVISOR // (_RESERVE_DIVISOR - 1)


@dataclass(eq=False, slots=True)
class _Waiter:
    amount: int
    is_new: bool
    """Whether its request has not begun yet, and so is refused if it waits too long."""
    admitted: asyncio.Future[None]


@dataclass(slots=True)
class _Account:
    held: int = 0
    admissions: int = 0
    waiters: list[_Waiter] = field(default_factory=list)

    def next_waiter(self) -> _Waiter:
        """Every second admission goes to a new request, ahead of the caller's long documents."""
        new = (waiter for waiter in self.waiters if waiter.is_new and self.admissions % 2 == 0)
        return next(new, self.waiters[0])


class WeightedSemaphore:
    """A semaphore of `capacity()` units that serves first the caller who holds the fewest.

    Part of the capacity is reserved for callers who hold none, so that one caller's slow work
    cannot lock the others out. `unit` names the flag in errors, as in --max-pages-in-flight.

    Jobs are served only when no direct request waits. They use at most two thirds of the capacity,
    and a sixth while there are direct requests, whose pages would queue behind theirs in Triton.
    """

    def __init__(
        self,
        unit: str,
        capacity: Callable[[], int],
        caller_limit: Callable[[Caller], int | None] = lambda _: None,
    ) -> None:
        self.used = 0
        self.capacity = capacity
        self._unit, self._caller_limit = unit, caller_limit
        self._accounts: dict[Caller, _Account] = {}
        """Of the callers who hold or wait, with the most recently served last."""
        self._last_direct_use = -math.inf

    @property
    def waiting(self) -> int:
        return sum(len(account.waiters) for account in self._accounts.values())

    def share_of_jobs(self) -> int:
        """What jobs may use while there are no direct requests."""
        return max(1, self.capacity() * 2 // 3)

    async def acquire(self, caller: Caller, amount: int, timeout: float | None = None) -> ExitStack:
        """Wait for `amount`, or raise `Overloaded` after `timeout`. Close the result to release it.

        An amount above the capacity is admitted when nothing else is held.
        """
        waiter = _Waiter(amount, timeout is not None, asyncio.get_running_loop().create_future())
        (account := self._account(caller)).waiters.append(waiter)
        self._admit_waiters()
        try:
            if not waiter.admitted.done():
                await asyncio.wait([waiter.admitted], timeout=timeout)
            if not waiter.admitted.done():
                raise self._overloaded(caller, amount)
        except BaseException:
            if waiter.admitted.done():
                self._charge(account, -amount)
            else:
                account.waiters.remove(waiter)
            self._admit_waiters()
            raise
        (held := ExitStack()).callback(self.release, caller, amount)
        return held

    def acquire_more(self, caller: Caller, amount: int, held: int) -> None:
        """Add to the `held` units of one request, or raise `Overloaded`.

        It never waits, because two requests that each hold some could wait for each other for ever.
        """
        account = self._account(caller)
        if self.used > held and self.used + amount > self._usable(account.held - held):
            raise self._overloaded(caller, amount)
        self._charge(account, amount)

    def release(self, caller: Caller, amount: int) -> None:
        self._charge(self._account(caller), -amount)
        self._admit_waiters()

    def _account(self, caller: Caller) -> _Account:
        return self._accounts.setdefault(caller, _Account())

    def _charge(self, account: _Account, amount: int) -> None:
        self.used += amount
        account.held += amount

    def _usable(self, held: int) -> int:
        """The capacity, less the reserve if the caller already holds some."""
        return self.capacity() - (self.capacity() // _RESERVE_DIVISOR if held else 0)

    def _exceeds_caller_limit(self, caller: Caller, amount: int) -> bool:
        limit, held = self._caller_limit(caller), self._accounts[caller].held
        if caller.job_group:
            jobs = {other: x.held for other, x in self._accounts.items() if other.job_group}
            if any(jobs.values()) and sum(jobs.values()) + amount > self._usable_by_jobs():
                return True
            held = sum(x for other, x in jobs.items() if other.name == caller.name)
        return bool(limit and held and held + amount > limit)

    def _usable_by_jobs(self) -> int:
        if time.monotonic() < self._last_direct_use + _YIELD_SECONDS:
            return self.capacity() // _RESERVE_DIVISOR
        return self.share_of_jobs()

    def _overloaded(self, caller: Caller, amount: int) -> Overloaded:
        if self._exceeds_caller_limit(caller, amount):
            return Overloaded(
                f"Your key has its limit of {self._caller_limit(caller)} {self._unit} in flight; "
                "send fewer at a time, or try again shortly."
            )
        return Overloaded(
            f"The server has its limit of {self.capacity():,} {self._unit} in flight "
            f"(--max-{self._unit}-in-flight); try again shortly."
        )

    def _admit_waiters(self) -> None:
        if any(not caller.job_group for caller in self._accounts):
            self._last_direct_use = time.monotonic()
        while (caller := self._next_caller()) is not None:
            account = self._accounts[caller]
            waiter = account.next_waiter()
            if self.used and self.used + waiter.amount > self._usable(account.held):
                break  # if smaller waiters could overtake it, a large page would never be admitted
            account.waiters.remove(waiter)
            account.admissions += 1
            self._charge(account, waiter.amount)
            self._accounts[caller] = self._accounts.pop(caller)
            waiter.admitted.set_result(None)
        self._accounts = {caller: x for caller, x in self._accounts.items() if x.held or x.waiters}

    def _next_caller(self) -> Caller | None:
        eligible = (
            caller
            for caller, x in self._accounts.items()
            if x.waiters and not self._exceeds_caller_limit(caller, x.next_waiter().amount)
        )
        return min(
            eligible, key=lambda x: (bool(x.job_group), self._accounts[x].held), default=None
        )
