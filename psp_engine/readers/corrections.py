"""What the teacher has put right."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from psp_engine.errors import GradebookError


@dataclass(frozen=True)
class Corrections:
    """Corrections and answers, keyed by header and student id so that they fit next week's export too.

    A task's key is its column's `Column.key`, or its label in a long table. Entries about columns
    and students that a file lacks have no effect.

    Attributes:
        roles: A `Role` value by column key.
        task_columns: The columns of a long table that together name a task.
        order: Task keys in course order. Tasks not listed follow in the file's order.
        letters: What each letter grade is worth.
        codes: The meaning of a text such as "abs": one of `CODE_MEANINGS`.
        cells: By student id, task key and what the cell says, what it should say. So a correction
            lapses when the cell changes. The new text is never taken for a slip.
        answers: The chosen option by `Question.key`.
    """

    encoding: str | None = None
    sheet: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    task_columns: tuple[str, ...] = ()
    maxima: Mapping[str, float] = field(default_factory=dict)
    categories: Mapping[str, str] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    letters: Mapping[str, float] = field(default_factory=dict)
    codes: Mapping[str, str] = field(default_factory=dict)
    cells: Mapping[str, Mapping[str, Mapping[str, str]]] = field(default_factory=dict)
    answers: Mapping[str, str] = field(default_factory=dict)

    def adding(self, **entries: Mapping[str, Any]) -> "Corrections":
        """Return a copy with more entries in the named mappings."""
        merged: dict[str, Any] = {name: {**getattr(self, name), **more} for name, more in entries.items()}
        return replace(self, **merged)

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, sort_keys=True)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Corrections":
        try:
            saved = json.loads(text).items()
            parts: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in saved}
            return cls(**parts)
        except (ValueError, TypeError, AttributeError) as error:
            raise GradebookError("The saved corrections cannot be read.") from error

    def __hash__(self) -> int:
        return hash(self.to_json())


NO_CORRECTIONS = Corrections()
