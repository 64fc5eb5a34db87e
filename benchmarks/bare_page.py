"""The yardstick for redraws: a Streamlit page with 1,000-point charts and no other work."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

seed, charts = st.number_input("Seed", 0), st.number_input("Charts", 1)
st.markdown(f"#### Seed {seed}")
for index, y in enumerate(np.random.default_rng(seed).random((charts, 1000))):
    st.plotly_chart(go.Figure(go.Scatter(y=y)), key=f"chart-{index}")
