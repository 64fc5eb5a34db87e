"""A download of what is on screen.

Streamlit's own button serves the file of the last run, which misses a value that was typed just
before the click. So this one reruns the page first, and then presses an unseen real button.
"""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

import streamlit as st

PRESS = """<span class="unseen"></span><script>{
  const timer = setInterval(() => {
    const button = document.querySelector('.st-key-KEY button')
    if (button) { clearInterval(timer); button.click() }
  }, 50)
  setTimeout(() => clearInterval(timer), 30000)
}</script>"""


def button(label: str, content: Callable[[], str | bytes], file_name: str, **more: Any) -> None:
    if st.button(label, f"download-{file_name}", **more) and not more.get("disabled"):
        key = f"unseen-{uuid4().hex}"
        st.download_button("Save", content(), file_name, key=key, on_click="ignore")
        st.html(PRESS.replace("KEY", key), unsafe_allow_javascript=True)
