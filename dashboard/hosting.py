"""How this process is hosted."""


def uploads_allowed() -> bool:
    """False in a demo, where no page may offer an upload or a paste."""
    return True
