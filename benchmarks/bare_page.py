"""The yardstick for redraws: a Streamlit page with one 1,000-point chart and no other work."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

seed = st.number_input("Seed", 0)
st.markdown(f"#### Seed {seed}")
st.plotly_chart(go.Figure(go.Scatter(y=np.random.default_rng(seed).random(1000))), key="chart")
