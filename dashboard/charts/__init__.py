"""Plotly figures, one module for each subject, all in one style."""
