"""The options that describe a course, for a forecast or a report."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from psp_engine.gradebook import Gradebook
    from psp_engine.insights import CourseSetup


@dataclass(frozen=True)
class CourseOptions:
    history: Annotated[list[Path] | None, Option(help="A finished offering of the course. Repeatable.")] = (
        None
    )
    pass_mark: Annotated[float | None, Option(help="In percent; by default the set-up's, or 60.")] = None
    setup: Annotated[Path | None, Option(help="A course set-up saved from the Students page.")] = None
    ended: Annotated[bool, Option("--ended", help="The course is over: no blank is still to come.")] = False

    def read_history(self) -> list["Gradebook"]:
        from psp_engine.readers import read_gradebook

        return [read_gradebook(path) for path in self.history or []]

    def read_setup(self) -> "CourseSetup":
        from psp_engine.insights import CourseSetup
        from psp_engine.readers import Source

        setup = CourseSetup.from_json(Source.from_path(self.setup).data) if self.setup else CourseSetup()
        if self.pass_mark is not None:
            setup = replace(setup, policy=replace(setup.policy, pass_mark=self.pass_mark))
        return replace(setup, blanks=replace(setup.blanks, ended=True)) if self.ended else setup
