"""Choose a method and its settings. A teacher needs none of the folded parts."""

import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

import streamlit as st

from dashboard.components.page import bound, remembered
from dashboard.desk import Desk
from psp_engine.errors import RunError
from psp_engine.evaluation import RunSettings
from psp_engine.gradebook import Gradebook
from psp_engine.methods.registry import DEFAULT_METHOD, METHOD_NAMES, build_method, method_type

_UP_FRONT = {
    "auto": "Tries the strongest models on this class and blends them. The one to use if in doubt.",
    "gak": "Matrix factorisation by gradient descent, tuned by a genetic search for each K.",
    "grmf": "Matrix factorisation that resists odd scores and draws on similar students and tasks.",
}
_OPTION_LABELS = {
    "ks": "Values of K",
    "k": "K",
    "beta": "Learning rate β",
    "lam": "Regularisation λ",
    "alpha": "Graph weight α",
    "offsets": "Student and task offsets",
}
_NOT_BACKGROUND = {"name", "max_inferred"}
_MOST_LISTED = 1000


def choose_settings(desk: Desk, book: Gradebook, front: Any) -> RunSettings:
    """Draw the main choices in the container `front`, and the folded ones here."""
    method = desk.choice("method", DEFAULT_METHOD)
    presets = list(method_type(method).presets)
    with front, st.container(horizontal=True, gap="large"):
        st.segmented_control(
            "Method",
            list(dict.fromkeys([*_UP_FRONT, method])),
            format_func=_title,
            required=True,
            **remembered(desk, "method", DEFAULT_METHOD),
        )
        preset = presets[0]
        if len(presets) > 1:
            preset = st.segmented_control(
                "Effort",
                presets,
                format_func=str.capitalize,
                required=True,
                help="Quick suits most classes. Paper uses the published settings and can take very long.",
                **remembered(desk, "preset", preset, among=presets),
            )
    front.caption(_UP_FRONT.get(method, "One of the methods that the papers compare against."))
    students, tasks = _background_columns(desk, book)
    with st.expander("Advanced", icon=":material/tune:", type="compact"):
        left, middle, right = st.columns(3)
        any_method = bound("any_method", method, lambda name: desk.choose("method", name))
        left.selectbox("All methods", METHOD_NAMES, format_func=_title, **any_method)
        folds = middle.number_input(
            "Folds",
            2,
            20,
            help="The scores are split into this many parts, and each part is hidden in turn.",
            **remembered(desk, "folds", RunSettings.folds),
        )
        seed = right.number_input("Seed", 0, **remembered(desk, "seed", RunSettings.seed))
        options = _options(desk, method, preset)
    return RunSettings(method, preset, options, desk.filter, students, tasks, folds, seed)


def _title(method: str) -> str:
    return method_type(method).title


def _background_columns(desk: Desk, book: Gradebook) -> tuple[Sequence[str], Sequence[str]]:
    students, tasks = (
        [name for name in table if name not in _NOT_BACKGROUND and table[name].nunique() > 1]
        for table in (book.students, book.tasks)
    )
    with st.expander("Background columns", icon=":material/table_rows:", type="compact"):
        st.caption(
            "GRMF uses the columns you pick to find similar students and tasks. "
            "Add side tables on the Gradebook page."
        )
        left, right = st.columns(2)
        return (
            left.multiselect("About students", students, **remembered(desk, "student_columns", [], students)),
            right.multiselect("About tasks", tasks, **remembered(desk, "task_columns", [], tasks)),
        )


def _options(desk: Desk, method: str, preset: str) -> dict[str, Any]:
    """Offer each of the method's fields, and return those that differ from the preset."""
    standard = build_method(method, preset)
    hints, columns, edited = get_type_hints(type(standard)), st.columns(3), {}
    for place, field in enumerate(fields(standard)):
        label = _OPTION_LABELS.get(field.name, field.name.replace("_", " ").capitalize())
        default = getattr(standard, field.name)
        with columns[place % 3]:
            value = _option(desk, f"{method}.{preset}.{field.name}", label, default, hints[field.name])
        if value != default:
            edited[field.name] = value
    return edited


def _option(desk: Desk, key: str, label: str, default: Any, hint: Any) -> Any:
    if isinstance(default, bool):
        return st.selectbox(
            label, [True, False], format_func={True: "On", False: "Off"}.get, **remembered(desk, key, default)
        )
    if get_origin(hint) is Literal:
        return st.selectbox(label, get_args(hint), **remembered(desk, key, default))
    if isinstance(default, int):
        return st.number_input(label, 0, **remembered(desk, key, default))
    if isinstance(default, float):
        return st.number_input(label, 0.0, format="%g", **remembered(desk, key, default))
    if isinstance(default, str):
        return st.text_input(label, **remembered(desk, key, default))
    if not default:
        return default
    if get_origin(hint) is tuple and len(get_args(hint)) == 2 and Ellipsis not in get_args(hint):
        low, high = st.columns(2, gap="xsmall")
        with low:
            least = _option(desk, f"{key}.low", f"{label}, from", default[0], None)
        with high:
            return least, _option(desk, f"{key}.high", "to", default[1], None)
    written = _write_list(default)
    text = st.text_input(label, help="Separate values with commas.", **remembered(desk, key, written))
    return default if text == written else _read_list(text, type(default[0]), label)


def _write_list(values: Sequence[Any]) -> str:
    if isinstance(values[0], int) and len(values) > 3 and list(values) == [*range(values[0], values[-1] + 1)]:
        return f"{values[0]}-{values[-1]}"
    return ", ".join(map(str, values))


def _read_list(text: str, kind: type, label: str) -> tuple[Any, ...]:
    values: list[Any] = []
    for part in re.split(r"[,;]", text.strip(" ,;")):
        if span := re.fullmatch(r"\s*(\d+)\s*[-–]\s*(\d+)\s*", part):
            values += range(int(span[1]), int(span[2]) + 1)[: _MOST_LISTED + 1]
            continue
        try:
            values.append(kind(part.strip()))
        except ValueError:
            raise RunError(f"“{label}” takes a list such as 2, 4, 8 or a range such as 2-10.") from None
    if not 0 < len(values) <= _MOST_LISTED:
        raise RunError(f"“{label}” takes from 1 to {_MOST_LISTED:,} values.")
    return tuple(values)
