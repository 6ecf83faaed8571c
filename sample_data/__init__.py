"""Synthetic sample gradebooks."""
