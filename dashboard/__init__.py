"""The Streamlit dashboard over `psp_engine`."""
