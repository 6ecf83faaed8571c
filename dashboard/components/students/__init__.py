"""The views of the Students page."""
