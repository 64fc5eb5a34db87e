"""The box for a class's share in production, in the sidebar and on Apply."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from .workspace import kept, setting


def ask(label: str, key: str, **options: Any) -> None:
    st.number_input(
        label,
        min_value=0.00001,
        max_value=99.99999,
        value=None,
        step=0.1,
        format="%g",
        placeholder="as in the file",
        **options,
        **kept(key),
    )


def given(keys: Mapping[str, str]) -> dict[str, float] | None:
    """The shares that the user has typed, by class. `keys` has the key of each class's box."""
    shares = {}
    for name, key in keys.items():
        percentage = setting(key)
        if percentage is not None:
            shares[name] = round(percentage / 100, 12)
    return shares or None
