"""The options that make up a run's settings."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from psp_engine.errors import PspError

if TYPE_CHECKING:
    from psp_engine.evaluation import RunSettings
    from psp_engine.filtering import ActivityFilter

Method = Annotated[str | None, Option(help="auto, gak, grmf or another method.")]
Preset = Annotated[str | None, Option(help="quick (the default), thorough or paper.")]
Overrides = Annotated[
    list[str] | None, Option("--set", help="A method's option, such as ks=2,4,8. Repeatable.")
]
Filter = Annotated[
    str | None,
    Option("--filter", help="default, paper, transcript, or student and task percents such as 25,75."),
]
StudentFeatures = Annotated[
    list[str] | None, Option("--student-feature", help="A column to use. Repeatable.")
]
TaskFeatures = Annotated[list[str] | None, Option("--task-feature", help="A column to use. Repeatable.")]
Saved = Annotated[
    Path | None, Option("--settings", help="Replay a settings file; other options override it.")
]
Seed = Annotated[int | None, Option(min=0, help="The same file, settings and seed give the same result.")]


def settings_from(
    saved: Path | None,
    method: str | None,
    preset: str | None,
    overrides: list[str] | None,
    activity: str | None,
    student_features: list[str] | None,
    task_features: list[str] | None,
    seed: int | None,
    default_method: str,
) -> "RunSettings":
    from psp_engine.evaluation import RunSettings

    try:
        base = RunSettings.from_json(saved.read_bytes()) if saved else RunSettings(default_method)
    except OSError as error:
        raise PspError(f"Could not read {saved}: {error.strerror}.") from error
    given: dict[str, Any] = {
        "method": method and method.lower(),
        "preset": preset and preset.lower(),
        "options": {**base.options, **parse_overrides(overrides)},
        "filter": activity and _parse_filter(activity),
        "student_features": student_features,
        "task_features": task_features,
        "seed": seed,
    }
    return replace(base, **{name: value for name, value in given.items() if value is not None})


def parse_overrides(overrides: list[str] | None) -> dict[str, str]:
    if not all("=" in override for override in overrides or []):
        raise PspError("--set takes NAME=VALUE, such as ks=2,4,8.")
    return dict(override.split("=", 1) for override in overrides or [])


def _parse_filter(text: str) -> "ActivityFilter":
    from psp_engine.filtering import FILTER_PRESETS, ActivityFilter

    if text.lower() in FILTER_PRESETS:
        return FILTER_PRESETS[text.lower()]
    try:
        students, tasks = (float(percent.strip(" %")) / 100 for percent in text.split(","))
        return ActivityFilter(students, tasks)
    except (ValueError, PspError):
        raise PspError(f"--filter takes {', '.join(FILTER_PRESETS)} or two percents such as 25,75.") from None
