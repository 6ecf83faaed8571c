"""The Lab page's demonstrations: controls and charts over `psp_engine.experiments`."""
