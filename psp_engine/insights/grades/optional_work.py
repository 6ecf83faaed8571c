"""Find the tasks that a student may skip without losing anything."""

import re

import numpy as np

from psp_engine.arrays import Mask
from psp_engine.gradebook import Gradebook

_OPTIONAL = re.compile(r"\b(bonus|extra[ _-]?credit|optional|make[ -]?up|re-?sit|re-?take)\b", re.IGNORECASE)
_VERSION = re.compile(
    r"\b(make[ -]?up|re-?sit|re-?take|alt(ernat\w+)?|version|form|option)\b|(?<![a-z])[a-d]\b|[\W_]+"
)
# How many shared takers chance would give, for their absence to be proof without a telling name.
_TELLING_OVERLAP = 4
_NEIGHBOURS = 3


def named_optional(book: Gradebook) -> Mask:
    return np.array(
        [bool(_OPTIONAL.search(f"{label} {kind}")) for label, kind in book.tasks["category"].items()]
    )


def alternative_tasks(book: Gradebook) -> list[list[int]]:
    """Return groups of columns, such as two versions of an exam, of which each student does one.

    Together they cover most of the class with next to no takers in common. They have the same name but
    for a mark of version, or else nearby columns, the same maximum and too many takers for that to be
    chance. The most taken comes first.
    """
    took = np.asfortranarray(book.fitted)
    counts, students = took.sum(axis=0), len(took)
    names = [_VERSION.sub("", label.casefold()) for label in book.tasks.index]
    groups: list[list[int]] = []
    by_name: dict[str, list[int]] = {}
    for column in np.flatnonzero(counts).tolist():
        namesake = by_name.get(names[column], [])
        nearby = [group for group in groups[-_NEIGHBOURS:] if book.scale[group[0]] == book.scale[column]]
        for group in filter(None, [namesake, *nearby]):
            takers = took[:, group].any(axis=1)
            by_chance = takers.sum() * counts[column] / students
            apart = (takers & took[:, column]).sum() <= 0.05 * by_chance
            if apart and (group is namesake or by_chance >= _TELLING_OVERLAP):
                group.append(column)
                break
        else:
            groups.append([column])
            by_name.setdefault(names[column], groups[-1])
    found = [group for group in groups if len(group) > 1 and took[:, group].any(axis=1).mean() > 0.5]
    return [sorted(group, key=lambda column: -counts[column]) for group in found]
