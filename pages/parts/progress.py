"""Show the fits that the page is waiting for, and draw the page again as each one ends."""

from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import Any

import streamlit as st

from .layout import places

PATIENCE = 0.8  # seconds that a run waits for new fits, before it draws what there is
POLL = 0.5

Fits = Mapping[str, Future[Any]]  # by what the user is told is being fitted


def unfinished(fits: Fits, *, patient: bool = False) -> list[str]:
    """The names of the fits that have not ended. The page runs again when one of them does."""
    if patient:
        wait(fits.values(), PATIENCE)
    names = [name for name, fit in fits.items() if not fit.done()]
    if names:
        places().awaited = dict(fits), names
    return names


def draw() -> None:
    """Call this after the page, so that a fit which ends meanwhile cannot cut it short."""
    if awaited := places().awaited:
        with places().progress:
            _bar(*awaited)


@st.fragment(run_every=POLL)
def _bar(fits: Fits, pending: list[str]) -> None:
    if any(fits[name].done() for name in pending):
        st.rerun()
    done = len(fits) - len(pending)
    st.progress(done / len(fits), f"Fitting {pending[0]} ({done} of {len(fits)} done)")
