"""AppTest draws nothing for an st.App, so it runs this."""

from app import main

main()
