"""The views of the Department page."""
