"""The weighted semaphore that shares pages, upload bytes and workers between callers."""

import asyncio

import pytest

from ocrtet_client import Overloaded
from ocrtet_gateway.context import Caller
from ocrtet_gateway.reading.admission import WeightedSemaphore

GREEDY, MODEST = Caller("greedy"), Caller("modest")


class Scenario:
    def __init__(self, capacity):
        self.slots = WeightedSemaphore("pages", lambda: capacity, lambda x: x.max_pages_in_flight)
        self.admitted, self._tasks = [], []

    async def ask(self, caller, label, timeout=None):
        async def acquire():
            await self.slots.acquire(caller, 1, timeout)
            self.admitted.append(label)

        self._tasks.append(asyncio.create_task(acquire()))
        await self._settle()

    async def finish(self, caller):
        self.slots.release(caller, 1)
        await self._settle()

    async def _settle(self):
        for _ in range(5):
            await asyncio.sleep(0)


def test_a_second_caller_gets_the_next_turn():
    async def run():
        scenario = Scenario(2)
        for number in range(30):
            await scenario.ask(GREEDY, number)
        await scenario.ask(MODEST, "small", timeout=60)
        await scenario.finish(GREEDY)
        return scenario.admitted

    assert asyncio.run(run()) == [0, 1, "small"]


def test_one_caller_cannot_take_the_reserve():
    async def run():
        scenario = Scenario(6)
        for number in range(30):
            await scenario.ask(GREEDY, number)
        await scenario.ask(MODEST, "small", timeout=60)
        return scenario.admitted

    assert asyncio.run(run()) == [0, 1, 2, 3, 4, "small"]


def test_a_callers_new_requests_and_long_documents_take_turns():
    async def run():
        scenario = Scenario(1)
        for number in range(30):
            await scenario.ask(GREEDY, number)
        for label in "ab":
            await scenario.ask(GREEDY, label, timeout=60)
        for _ in range(4):
            await scenario.finish(GREEDY)
        return scenario.admitted

    assert asyncio.run(run()) == [0, 1, "a", 2, "b"]


def test_a_keys_own_limit_delays_no_other_caller():
    async def run():
        scenario, limited = Scenario(5), Caller("limited", 2)
        for number in range(4):
            await scenario.ask(limited, number)
        for label in "abc":
            await scenario.ask(MODEST, label)
        with pytest.raises(Overloaded, match="Your key has its limit of 2 pages"):
            await scenario.slots.acquire(limited, 1, 0)
        return scenario.admitted

    assert asyncio.run(run()) == [0, 1, "a", "b", "c"]


def test_one_callers_uploads_cannot_take_the_reserve():
    in_flight = WeightedSemaphore("bytes", lambda: 600)
    in_flight.acquire_more(GREEDY, 450, held=0)
    with pytest.raises(Overloaded):
        in_flight.acquire_more(GREEDY, 100, held=0)
    in_flight.acquire_more(MODEST, 100, held=0)
    assert in_flight.used == 550


def test_waiters_are_served_in_order_and_one_who_leaves_takes_nothing():
    async def run():
        slots, order = WeightedSemaphore("pages", lambda: 3), []

        async def acquire(amount, timeout=None):
            held = await slots.acquire(GREEDY, amount, timeout)
            order.append(amount)
            return held

        first = await acquire(2)
        large, leaver, small = (asyncio.create_task(acquire(amount)) for amount in (9, 2, 1))
        await asyncio.sleep(0)
        with pytest.raises(Overloaded):
            await acquire(1, timeout=0)
        leaver.cancel()
        first.close()
        (await large).close()
        await small
        return order, slots.used, slots.waiting

    assert asyncio.run(run()) == ([2, 9, 1], 1, 0)


def test_jobs_leave_room_and_yield_to_direct_callers():
    async def run():
        scenario, job = Scenario(6), Caller("greedy", job_group="large")
        for number in range(10):
            await scenario.ask(job, number)
        assert scenario.admitted == [0, 1, 2, 3]
        for label in "abc":
            await scenario.ask(MODEST, label)
        for _ in range(3):
            await scenario.finish(job)
        assert scenario.admitted[4:] == ["a", "b", "c"]
        await scenario.finish(job)  # one page at a time keeps a job from starving
        assert scenario.admitted[7:] == [4]

    asyncio.run(run())


def test_a_keys_limit_holds_for_all_its_jobs_together():
    async def run():
        scenario = Scenario(30)
        for group in "abc":
            await scenario.ask(Caller("key", 2, job_group=group), group)
        await scenario.ask(Caller("key", 2), "direct")
        assert scenario.admitted == ["a", "b", "direct"]

    asyncio.run(run())
