"""One user's results, each computed once however often the page reruns."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import streamlit as st

from calib_core.util import stop_if_asked, stop_signal

Result = TypeVar("Result")


class Jobs:
    """Each slot holds one result, for its latest inputs, so that memory does not pile up."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, tuple[Any, Future[Any], threading.Event]] = {}
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1)

    def later(self, slot: Hashable, inputs: Any, work: Callable[[], Result]) -> Future[Result]:
        """Queue work behind the page."""
        future, run = self._claim(slot, inputs, work)
        if run:
            self._worker.submit(run)
        return future

    def now(self, slot: Hashable, inputs: Any, work: Callable[[], Result]) -> Result:
        """Do the work here, or wait for the earlier rerun that is already doing it."""
        future, run = self._claim(slot, inputs, work)
        if run:
            run()
        return future.result()

    def shown(
        self, slot: Hashable, inputs: Any, work: Callable[[], Result], doing: str = "Working…"
    ) -> Result:
        """As `now`, with a spinner unless the result is at hand: each one slows a redraw."""
        held = self._slots.get(slot)
        if held and held[0] == inputs and held[1].done():
            return held[1].result()
        with st.spinner(doing, show_time=True):
            return self.now(slot, inputs, work)

    def drop_unfinished(self, slot: Hashable) -> None:
        with self._lock:
            if slot in self._slots and not self._slots[slot][1].done():
                self._slots.pop(slot)[2].set()

    def clear(self) -> None:
        """Forget every result, and stop the work that is queued or running."""
        with self._lock:
            for _, _, stop in self._slots.values():
                stop.set()
            self._slots.clear()

    def _claim(
        self, slot: Hashable, inputs: Any, work: Callable[[], Result]
    ) -> tuple[Future[Result], Callable[[], None] | None]:
        future: Future[Result] = Future()
        stop = threading.Event()
        with self._lock:
            if held := self._slots.get(slot):
                if held[0] == inputs:
                    return held[1], None
                held[2].set()
            self._slots[slot] = inputs, future, stop

        def run() -> None:
            token = stop_signal.set(stop)
            try:
                stop_if_asked()
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
            finally:
                stop_signal.reset(token)

        return future, run
