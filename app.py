"""The dashboard's page set-up and navigation."""

from pathlib import Path

import streamlit as st

from pages.parts import sidebar, text

PAGES = {
    "overview": "fact_check",
    "compare": "leaderboard",
    "thresholds": "tune",
    "breakdown": "grid_view",
    "export": "download",
    "apply": "play_arrow",
}


def main() -> None:
    st.set_page_config(page_title="Calibration dashboard", page_icon="🎯", layout="wide")
    folder = Path(__file__).parent / "pages"
    pages = [
        st.Page(folder / f"{name}.py", title=name.title(), icon=f":material/{icon}:")
        for name, icon in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    text.start_page()
    text.tighten_layout()
    with text.errors_shown():
        sidebar.draw()
        page.run()


# A plain script would be bypassed by a deep link into pages/ on a cold server.
app = st.App(main)
