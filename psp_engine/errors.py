"""Errors whose text is a plain sentence for the user, free of student names."""


class PspError(Exception):
    """Something the user can put right."""


class GradebookError(PspError):
    """A file cannot be read as a gradebook."""


class RunError(PspError):
    """A run cannot be made with this gradebook and these settings."""


class Cancelled(RunError):
    """The run was stopped on request."""
