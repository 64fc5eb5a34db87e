"""The dashboard's page set-up and navigation."""

import streamlit as st
from starlette.middleware import Middleware

from pages.parts import server, sidebar, text, uploads
from pages.parts.workspace import start_run, workspace

PAGES = {
    "overview": "fact_check",
    "models": "emoji_events",
    "compare": "leaderboard",
    "thresholds": "tune",
    "label": "edit_note",
    "breakdown": "grid_view",
    "export": "download",
    "apply": "play_arrow",
}


def main() -> None:
    # With `run_every`, a tab that reconnects runs at once, and so claims its work again.
    st.set_page_config("Calibration dashboard", "🎯", "wide", run_every="6h")
    if st.session_state.get("cleared"):  # only a reload makes the browser forget its widgets
        st.html("<script>location.reload()</script>", unsafe_allow_javascript=True)
        return
    start_run()
    text.start_page()
    with text.errors_shown():
        uploads.receive()
        question = sidebar.draw()
        page = _navigation(is_read=question is None)
        _say_if_files_are_gone()
        if question and page.title not in ("Apply", "Label"):
            question.draw()
        else:
            page.run()


def _navigation(is_read: bool) -> st.Page:
    analysis = workspace().analysis
    one_model = not (is_read and analysis and len(analysis.source.models) > 1)
    pages = [
        st.Page(
            text.page_file(name),
            title=name.title(),
            icon=f":material/{icon}:",
            visibility="hidden" if name == "models" and one_model else "visible",
        )
        for name, icon in PAGES.items()
        if text.page_file(name).exists()
    ]
    page = st.navigation(pages, position="top")
    if page.visibility == "hidden" and is_read:
        st.switch_page(pages[0])
    return page


def _say_if_files_are_gone() -> None:
    space = workspace()
    if space.lost_files:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(
                "Your files have expired or were cleared. This is an example: upload them again."
            )
            st.button("Dismiss", on_click=setattr, args=(space, "lost_files", False))


# A plain script would be bypassed by a deep link into pages/ on a cold server.
app = st.App(
    main,
    lifespan=server.sweeping,
    middleware=[Middleware(server.own_origin_only), Middleware(server.with_cookie)],
)
