"""One user's results, each computed once however often the page reruns."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from calib_core.util import stop_if_asked, stop_signal

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    inputs: Any
    future: Future[Any] = field(default_factory=Future)
    stop: threading.Event = field(default_factory=threading.Event)

    def serves(self, inputs: Any) -> bool:
        return self.inputs == inputs and not self.future.cancelled()

    def run(self, work: Callable[[], Any]) -> None:
        """Put the outcome in the future. The core's long loops end early once `stop` is set."""
        token = stop_signal.set(self.stop)
        try:
            stop_if_asked()
            self.future.set_result(work())
        except Exception as error:
            self.future.set_exception(error)
        except BaseException:  # Streamlit has ended this run of the page, which is no outcome
            self.future.cancel()
            raise
        finally:
            stop_signal.reset(token)


class Jobs:
    """Each slot holds one result, for its latest inputs, so that memory does not pile up."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, Job] = {}
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1)

    def later(self, slot: Hashable, inputs: Any, work: Callable[[], Result]) -> Future[Result]:
        """Queue work behind the page."""
        job, is_new = self._claim(slot, inputs)
        if is_new:
            self._worker.submit(job.run, work)
        return job.future

    def now(self, slot: Hashable, inputs: Any, work: Callable[[], Result]) -> Result:
        """Do the work here, or wait for the earlier rerun that is already doing it."""
        job, is_new = self._claim(slot, inputs)
        if is_new:
            job.run(work)
        try:
            return job.future.result()
        except CancelledError:
            if job.future.cancelled():  # that rerun was ended midway
                return self.now(slot, inputs, work)
            raise

    def shown(
        self, slot: Hashable, inputs: Any, work: Callable[[], Result], doing: str = "Working…"
    ) -> Result:
        """As `now`, with a spinner unless the result is at hand: each one slows a redraw."""
        if self._is_done(slot, inputs):
            return self.now(slot, inputs, work)
        with st.spinner(doing, show_time=True):
            return self.now(slot, inputs, work)

    def drop_unfinished(self, slot: Hashable) -> None:
        with self._lock:
            if slot in self._slots and not self._slots[slot].future.done():
                self._slots.pop(slot).stop.set()

    def clear(self) -> None:
        """Forget every result, and stop the work that is queued or running."""
        with self._lock:
            for job in self._slots.values():
                job.stop.set()
            self._slots.clear()

    def _is_done(self, slot: Hashable, inputs: Any) -> bool:
        """Asked apart from `shown`, whose variables live on in the traceback of a kept error."""
        job = self._slots.get(slot)
        return job is not None and job.serves(inputs) and job.future.done()

    def _claim(self, slot: Hashable, inputs: Any) -> tuple[Job, bool]:
        """The slot's job for these inputs, and whether it is new and so still has to be run."""
        with self._lock:
            held = self._slots.get(slot)
            if held and held.serves(inputs):
                return held, False
            if held:
                held.stop.set()
            job = self._slots[slot] = Job(inputs)
        return job, True
