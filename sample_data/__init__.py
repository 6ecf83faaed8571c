"""Synthetic gradebooks to try PSP on. `python -m sample_data.generate` writes them; nobody in them exists."""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Sample:
    """Side tables lie beside `path`. `history` holds earlier offerings of the same course."""

    title: str
    description: str
    path: Path
    history: tuple[Path, ...] = ()


SMALL_CLASS = Sample(
    "Small class",
    "32 students in mid-term, with weights, categories and last year's class.",
    FOLDER / "synthetic_class.csv",
    (FOLDER / "synthetic_class_last_year.csv",),
)
LECTURE = Sample(
    "Large lecture",
    "600 students at the end of term, with drop-outs and missed work.",
    FOLDER / "synthetic_lecture.csv",
)
TRANSCRIPT = Sample(
    "Transcript",
    "300 students' course grades over eight terms, with side tables.",
    FOLDER / "synthetic_transcript.csv",
)
SAMPLES = (SMALL_CLASS, LECTURE, TRANSCRIPT)
