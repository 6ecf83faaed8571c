"""Keep users' text literal wherever it is shown."""

import html
import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds emoji, icons and bare addresses after unescaping; an invisible joiner breaks them up.
_SHORTCUTS = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)", re.IGNORECASE)
_OPTION_TITLES = {
    "ks": "Values of K",
    "beta": "Learning rate β",
    "lam": "Regularisation λ",
    "alpha": "Graph weight α",
    "offsets": "Student and task offsets",
}


def escape_markdown(text: object) -> str:
    """For labels, alerts, captions, metrics and options, which would otherwise fetch images."""
    return _PUNCTUATION.sub(r"\\\g<0>", _SHORTCUTS.sub("\u2060", " ".join(str(text).split())))


def escape_plotly(text: object) -> str:
    """For tick labels, legends and hover text. Pass it as data, never inside a `hovertemplate`."""
    return html.escape(str(text), quote=False)


def shorten(text: str, most: int = 28) -> str:
    """Cut from the middle, as labels often differ only at the end. Escape afterwards."""
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def option_title(name: str) -> str:
    return _OPTION_TITLES.get(name, name.replace("_", " ").capitalize())
