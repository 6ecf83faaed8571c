"""Synthetic gradebooks, and writers for each layout and container."""

import csv
from dataclasses import dataclass
from io import BytesIO, StringIO
from textwrap import dedent
from xml.sax.saxutils import escape
from zipfile import ZipFile

import numpy as np
import xlsxwriter

from psp_engine.readers import Corrections, Source, read


def reading_of(text, tasks=None, students=None, **corrections):
    sides = (side and Source("side.csv", dedent(side).encode()) for side in (tasks, students))
    return read(Source("class.csv", dedent(text).lstrip("\n").encode()), *sides, Corrections(**corrections))


def as_text(rows, delimiter=",", encoding="utf-8"):
    text = StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(rows, corner=(0, 0), **earlier_sheets):
    target = BytesIO()
    with xlsxwriter.Workbook(target, {"in_memory": True, "strings_to_urls": False}) as book:
        for name, cells in {**earlier_sheets, "Grades": rows}.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(cells):
                sheet.write_row(corner[0] + number, corner[1], row)
    return target.getvalue()


def as_ods(rows, ending=""):
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows) + ending
    target = BytesIO()
    with ZipFile(target, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Grades">{body}</table:table>'
        archive.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    return target.getvalue()


CONTAINERS = {
    "csv": as_text,
    "semicolons": lambda rows: as_text(
        [[str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in rows],
        ";",
        "utf-8-sig",
    ),
    "utf-16": lambda rows: as_text(rows, "\t", "utf-16"),
    "xlsx": as_xlsx,
    "ods": as_ods,
}

_NAMES = ["Zoë", "O'Neil", "Núñez", "李", "Иван", "None", "Max", "de la Cruz", "Smith, Jr."]
_TASKS = [
    "Quiz 1",
    "Final Grade Essay",
    "Lab: part 2, redo",
    "Übung 3",
    "HW #4",
    "Total Recall Essay",
    "Final Exam",
]


@dataclass(frozen=True)
class Course:
    ids: list
    names: list
    tasks: list
    maxima: list
    points: np.ndarray

    @classmethod
    def random(cls, seed):
        rng = np.random.default_rng(seed)
        students, tasks = rng.integers(1, 9), rng.permutation(_TASKS)[: rng.integers(1, 8)].tolist()
        maxima = rng.choice([5, 7.5, 10, 20, 100], len(tasks)).tolist()
        points = (rng.uniform(0.2, 1.1, (students, len(tasks))) * maxima).round(2)
        # The first student has every score, so that every task shows in every layout.
        points[1:][rng.random(points[1:].shape) < 0.1] = 0
        points[1:][rng.random(points[1:].shape) < 0.25] = np.nan
        ids = [f"{number:05}" for number in rng.choice(9999, students, replace=False)]
        return cls(ids, rng.choice(_NAMES, (students, 2)).tolist(), tasks, maxima, points)

    def table(self, before, own, heads, cells=lambda score, most: [score], after=(), blank="", extra=()):
        """`own` gives a student's leading cells; `heads` and `cells` give a task's columns."""
        described = enumerate(zip(self.tasks, self.maxima, strict=True), 501)
        rows = [
            [*before, *(h for number, (task, most) in described for h in heads(task, most, number)), *after]
        ]
        for student, (first, last), scores in zip(self.ids, self.names, self.points.tolist(), strict=True):
            pairs = zip([blank if np.isnan(score) else score for score in scores], self.maxima, strict=True)
            rows.append(
                [*own(student, first, last), *(c for pair in pairs for c in cells(*pair)), *[50] * len(after)]
            )
        return [rows[0], *extra, *rows[1:]]


def plain(course):
    rows = course.table(
        ["Student ID", "Name"],
        lambda student, first, last: [student, f"{first} {last}"],
        lambda task, most, _: [f"{task} ({most:g})"],
        after=["Total"],
    )
    return [["Biology 9"], [], *rows, [], ["", "Average", *course.maxima]]


def canvas(course):
    return course.table(
        ["Student", "ID", "SIS Login ID", "Section"],
        lambda student, first, last: [f"{last}, {first}", student, f"u{student}", "S1"],
        lambda task, _, number: [f"{task} ({number})"],
        after=["Current Score"],
        extra=[
            ["", "", "", "", "Manual Posting"],
            ["    Points Possible", "", "", "", *course.maxima, "(read only)"],
            ["Student, Test", "9", "ab" * 20, "S1", 1],
        ],
    )


def moodle(identity, real, percent, total, timestamp):
    def write(course):
        return course.table(
            identity.split(","),
            lambda student, first, last: [first, last, student, f"{student}@example.edu"],
            lambda task, *_: [f"Quiz: {task} ({real})", f"Quiz: {task} ({percent})"],
            lambda score, most: [score, "-" if score == "-" else f"{100 * score / most:.2f} %"],
            after=[f"{total} ({real})", f"{total} ({percent})", timestamp],
            blank="-",
        )

    return write


def blackboard(course):
    return course.table(
        ["Last Name", "First Name", "Username", "Last Access"],
        lambda student, first, last: [last, first, student, "2025-03-01 10:00:00"],
        lambda task, most, number: [f"{task} [Total Pts: {most:g} Score] |{number}"],
        after=["Overall Grade [Total Pts: up to 100 Percentage] |9"],
    )


def brightspace(course):
    return course.table(
        ["OrgDefinedId", "Last Name", "First Name"],
        lambda student, first, last: [f"#{student}", last, first],
        lambda task, most, _: [
            f"{task} Points Grade <Numeric MaxPoints:{most:g} Weight:10 Category:Set work>"
        ],
        after=["Set work Subtotal Numerator", "End-of-Line Indicator"],
    )


def classroom(course):
    return course.table(
        ["Last Name", "First Name", "Email Address"],
        lambda student, first, last: [last, first, student],
        lambda task, *_: [task],
        extra=[["Date", "", "", "Oct 9, 2023"], ["Points", "", "", *course.maxima]],
    )


def gradescope(course):
    return course.table(
        ["Name", "SID"],
        lambda student, first, last: [f"{first} {last}", student],
        lambda task, *_: [
            task,
            f"{task} - Max Points",
            f"{task} - Submission Time",
            f"{task} - Lateness (H:M:S)",
        ],
        lambda score, most: [score, most, "2025-02-01 10:00:00 -0500", "00:00:00"],
        after=["Total Lateness (H:M:S)"],
    )


def edx_problems(course):
    return course.table(
        ["Student ID", "Username", "Grade"],
        lambda student, *_: [student, f"u{student}", 0.5],
        lambda task, *_: [f"{task} (Earned)", f"{task} (Possible)"],
        lambda score, most: [score, most],
        blank="Not Attempted",
    )


def sakai(course):
    return course.table(
        ["Student ID", "Student Name"],
        lambda student, first, last: [student, f"{last}, {first}"],
        lambda task, most, _: [f"{task} [{most}]", f"* {task}"],
        lambda score, _: [score, 3],
        after=["# Total Points"],
    )


def schoology(course):
    return course.table(
        ["First Name", "Last Name", "Unique User ID", "Term 1"],
        lambda student, first, last: [first, last, student, 80],
        lambda task, most, _: [
            f"{task} (Max Points: {most:g}, Due Date: 2/13/25 11:59pm, Grading Category: HW)"
        ],
    )


def older_teams(course):
    return course.table(
        ["First Name", "Last Name", "Email Address"],
        lambda student, first, last: [first, last, student],
        lambda task, *_: [task, "Points", "Feedback"],
        lambda score, most: [score, most, "Good"],
    )


def long_table(course):
    return [["Email Address", "Assignments", "Points", "Max Points"]] + [
        [student, task, "" if np.isnan(score) else score, most]
        for student, scores in zip(course.ids, course.points.tolist(), strict=True)
        for task, most, score in zip(course.tasks, course.maxima, scores, strict=True)
    ]


_MOODLES = [
    (
        "First name,Surname,ID number,Email address",
        "Real",
        "Percentage",
        "Course total",
        "Last downloaded from this course",
    ),
    (
        "Nombre,Apellido(s),Número de ID,Dirección de correo",
        "Real",
        "Porcentaje",
        "Total del curso",
        "Última descarga de este curso",
    ),
    (
        "Vorname,Nachname,ID-Nummer,E-Mail-Adresse",
        "Punkte",
        "Prozentsatz",
        "Kurs gesamt",
        "Zuletzt aus diesem Kurs geladen",
    ),
    (
        "Prénom,Nom,Numéro d'identification,Adresse de courriel",
        "Brut",
        "Pourcentage",
        "Total du cours",
        "Dernier téléchargement depuis ce cours",
    ),
    (
        "Nome,Sobrenome,Número de identificação,Endereço de email",
        "Real",
        "Porcentagem",
        "Total do curso",
        "Último download realizado neste curso.",
    ),
]
LAYOUTS = [
    ("Plain sheet", plain),
    ("Plain sheet", older_teams),
    ("Long table", long_table),
    ("Canvas", canvas),
    ("Blackboard", blackboard),
    ("Brightspace", brightspace),
    ("Google Classroom", classroom),
    ("Gradescope", gradescope),
    ("Open edX problem report", edx_problems),
    ("Sakai", sakai),
    ("Schoology", schoology),
    *(("Moodle", moodle(*words)) for words in _MOODLES),
]
