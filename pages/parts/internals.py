"""The only uses of Streamlit's private API. They are why requirements.txt names one version."""

from typing import Any

from streamlit import runtime
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.scriptrunner import get_script_run_ctx


def session_id() -> str:
    """The name of the session whose page is running."""
    context: Any = get_script_run_ctx()
    return context.session_id


def is_connected(session: str) -> bool:
    """Whether the session's tab is open. The time for which work is kept starts when it is not."""
    return runtime.get_instance().is_active_session(session)


def forget_upload(file_id: str) -> None:
    """Free Streamlit's copy of an upload, which it would keep until the session ends."""
    context: Any = get_script_run_ctx()
    context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def forget_gone_widgets() -> None:
    """Drop the functions of the widgets that this run has not drawn. Call it as the run ends.

    Streamlit would keep them until the session ends, and with them every file that they refer to.
    """
    context: Any = get_script_run_ctx()
    drawn = context.shared.widget_ids_this_run.snapshot()
    known = context.session_state._state._new_widget_state.widget_metadata  # noqa: SLF001
    for widget in known.keys() - drawn:
        known.pop(widget, None)


def keep_upload_addresses() -> None:
    """Have Streamlit always answer a browser that asks where to send a file.

    A new run drops the messages that are still unsent, that answer among them. The browser then
    waits for ever, and the chosen file vanishes without a word.
    """
    forward_msg_queue._LIFECYCLE_MSG_TYPES |= {"file_urls_response"}  # noqa: SLF001
