"""Strategies that look for a model's best settings. Each drives the one batch evaluator."""
