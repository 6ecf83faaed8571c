"""Recognise the offerings of one course from the gradebooks' names and tasks."""

import re
from collections.abc import Iterable, Mapping

from psp_engine.gradebook import Gradebook
from psp_engine.insights import match_tasks
from psp_engine.readers.terms import in_order

_SEASON = r"(?:spring|summer|fall|autumn|winter|spr|sum|aut|sp|su|fa|au|wi|ws|ss|wise|sose)"
_PART = rf"(?:{_SEASON}|(?:semester|sem|term|[stq]) ?[1-4])"
_YEAR = r"(?:19|20)\d\d(?:[-/](?:20)?\d\d)?"
_DATE = r"(?:19|20)\d\d-\d\d-\d\d(?:t[\d-]+)?"
# The likeliest first, since a course's number can look like a year.
_TERMS = [
    re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)
    for pattern in (
        rf"{_PART}[ -]?{_YEAR}",
        rf"{_YEAR}[ -]?{_PART}(?! [1-9]\d\b)",
        rf"{_SEASON}[ '-]?\d\d|\d\d{_SEASON}|[fsw]\d\d",
        _DATE,
        r"(?:19|20)\d\d(?:[a-z]|\d\d)",
        _YEAR,
        "last year",
    )
]
_FILLER = re.compile(
    rf"\b(?:grades?|gradebook|marks|export|copy(?: of)?|sec(?:tion)?[ .]?(?:\d+|[a-z])|{_DATE})\b|\(\d+\)",
    re.IGNORECASE,
)
_SECTION = re.compile(r"^[\s/-]*(?:[a-z]|0\d\d|\d\d?)\s*$", re.IGNORECASE)
_CODE = re.compile(r"[^\W\d]{2,} ?-?\d{3,}[a-z]?\b")
_LEAST_MATCH = 0.8


def split_name(name: str) -> tuple[str, str]:
    """Return the course and the term in a name such as "CS101_Fall_2024_b". Either may be empty."""
    text, term = name.replace("_", " "), ""
    for pattern in _TERMS:
        if found := list(pattern.finditer(text)):
            before, after = text[: found[-1].start()], text[found[-1].end() :]
            # "MATH 2010" is a course, and "Biology 2010" a year of one.
            if not (found[-1][0].isdigit() and re.fullmatch(r"[A-Z]{2,4} ", before)):
                term = found[-1][0][:7] if re.fullmatch(_DATE, found[-1][0].lower()) else found[-1][0]
                text = f"{before} {_SECTION.sub('', _FILLER.sub('', after))}"
            break
    return " ".join(re.sub(r"\(\s*\)|/", " ", _FILLER.sub(" ", text)).split()).strip(" -,."), term


def recognise(books: Mapping[str, Gradebook]) -> dict[str, tuple[str, str]]:
    """By name, each gradebook's course and term.

    Different courses often have the same tasks, so tasks decide only between names with the same
    course code, or for a name that holds nothing but a term.
    """
    parts = {name: split_name(name) for name in books}
    placed: dict[str, tuple[str, str]] = {}
    for name in sorted(books, key=lambda name: (not parts[name][0], len(parts[name][0]), name)):
        course, term = parts[name]
        taken = {other for other, when in placed.values() if key(when) == key(term)}
        same = {other for other, _ in placed.values() if course and key(other) == key(course)} or {
            other
            for known, (other, _) in placed.items()
            if term and other not in taken and _may_be(course, other) and _alike(books[name], books[known])
        }
        placed[name] = same.pop() if len(same) == 1 else course or name, term
    return {name: placed[name] for name in books}


def key(name: str) -> str:
    """Names that differ only in case, spaces, hyphens or underscores are one."""
    return re.sub(r"[\s_-]", "", name.casefold())


def oldest_first(terms: Iterable[str]) -> list[str]:
    """A gradebook without a term is taken for the current one."""
    return sorted(in_order(terms), key=lambda term: not term)


def _may_be(course: str, other: str) -> bool:
    codes = [{key(code) for code in _CODE.findall(name.casefold())} for name in (course, other)]
    return not course or bool(codes[0] & codes[1])


def _alike(one: Gradebook, other: Gradebook) -> bool:
    matched = sum(label is not None for label in match_tasks(one, other).values())
    return matched >= _LEAST_MATCH * max(one.shape[1], other.shape[1])
