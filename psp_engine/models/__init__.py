"""Predictors with fixed settings. `base` holds the interface that they share."""
