"""The dashboard's page set-up and navigation."""

import streamlit as st
from starlette.middleware import Middleware

from pages.parts import downloads, internals, layout, progress, server, sidebar, text, uploads
from pages.parts.workspace import start_run, workspace

ICONS = {
    "overview": "fact_check",
    "compare": "leaderboard",
    "thresholds": "tune",
    "export": "download",
    "apply": "play_arrow",
    "breakdown": "grid_view",
    "models": "emoji_events",
    "label": "edit_note",
}
# These pages are of use even if the sidebar's file cannot be read as labelled predictions.
INDEPENDENT_PAGES = ("Apply", "Label")


def main() -> None:
    # With `run_every`, a tab that reconnects runs at once, and so claims its work again.
    st.set_page_config("Calibration dashboard", "🎯", "wide", run_every="6h")
    if st.session_state.get("cleared"):  # only a reload makes the browser forget its widgets
        st.html("<script>location.reload()</script>", unsafe_allow_javascript=True)
    else:
        _draw_page()
    internals.forget_gone_widgets()


def _draw_page() -> None:
    start_run()
    page = _navigation()
    layout.start_page(with_sidebar=page.title != "Apply")
    downloads.keep_frames()
    with text.failures_shown():
        uploads.receive()
        question = sidebar.draw()
        _say_if_files_are_gone()
        if question and page.title not in INDEPENDENT_PAGES:
            question.draw()
        else:
            page.run()
    progress.draw()


def _navigation() -> st.Page:
    pages = [
        st.Page(layout.page_file(name), title=name.title(), icon=f":material/{icon}:")
        for name, icon in ICONS.items()
    ]
    return st.navigation(pages, position="top")


def _say_if_files_are_gone() -> None:
    space = workspace()
    if not space.lost_files:
        return
    with layout.places().messages.container(horizontal=True, vertical_alignment="center"):
        st.warning(
            "Your files have expired or were cleared. This is an example: upload them again."
        )
        st.button("Dismiss", on_click=setattr, args=(space, "lost_files", False))


# A plain script would be bypassed by a deep link into pages/ on a cold server.
app = st.App(
    main,
    lifespan=server.lifespan,
    routes=[downloads.ROUTE],
    middleware=[
        Middleware(server.own_origin_only),
        Middleware(server.explain_refused_host),
        Middleware(server.with_cookie),
    ],
)
