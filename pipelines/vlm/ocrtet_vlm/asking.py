"""Put the questions of all pages to one model, within limits of time."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from ocrtet import report_progress
from ocrtet_vlm.models import Model, NoAnswer, Question, Unreachable

log = logging.getLogger("ocrtet")

_POLL_SECONDS = 0.25
_OUT_OF_TIME = "the page's time ran out"


class Asker:
    """After the model has let a question wait in vain, it is left alone for as long again.

    Otherwise every page with a formula would wait too, and keep other pages from being admitted.
    """

    def __init__(self, model: Model, seconds_per_question: float, seconds_per_page: float) -> None:
        self._model, self._threads = model, ThreadPoolExecutor(model.at_once)
        self._seconds_per_question, self._seconds_per_page = seconds_per_question, seconds_per_page
        self._failure, self._retry_at = "", 0.0

    def answers(self, questions: Sequence[Question]) -> list[str | NoAnswer]:
        """For one page's questions, the most important first."""
        deadline = time.monotonic() + self._seconds_per_page
        futures = [self._threads.submit(self._answer, x, deadline) for x in questions]
        try:
            while wait(futures, _POLL_SECONDS).not_done and time.monotonic() < deadline:
                report_progress()
            return [x.result() if x.done() else Unreachable(_OUT_OF_TIME) for x in futures]
        finally:
            for future in futures:
                future.cancel()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _answer(self, question: Question, deadline: float) -> str | NoAnswer:
        started = time.monotonic()
        seconds = min(self._seconds_per_question, deadline - started)
        if seconds <= 0 or started < self._retry_at:
            return Unreachable(_OUT_OF_TIME if seconds <= 0 else self._failure)
        try:
            return self._model.answer(question, seconds)
        except Unreachable as error:
            log.warning("The vision-language model failed, since %s.", error)
            if seconds == self._seconds_per_question:
                self._failure, self._retry_at = str(error), 2 * time.monotonic() - started
            return error
        except NoAnswer as error:
            return error
        except Exception:
            log.exception("The vision-language model failed.")
            return NoAnswer("it failed; the server's log has the cause")
