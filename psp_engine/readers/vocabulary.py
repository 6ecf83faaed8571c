"""The words that head columns and label rows, in English, Spanish, German, French and Portuguese.

Patterns are matched against the whole of a `fold`ed text.
"""

import re
import unicodedata
from collections.abc import Mapping
from typing import TypeVar

from psp_engine.readers.reading import Role

T = TypeVar("T")

_SEPARATORS = re.compile(r"[^\w%#]+|_")


def fold(text: str) -> str:
    """Reduce "Prénom_Élève" and "PrenomEleve" alike to "prenom eleve"."""
    if not text.isascii():
        bare = "".join(
            sign for sign in unicodedata.normalize("NFKD", text) if not unicodedata.combining(sign)
        )
        text = unicodedata.normalize("NFC", bare)
    return " ".join(_SEPARATORS.sub(" ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).casefold().split())


def look_up(words: Mapping[T, re.Pattern[str]], text: str) -> T | None:
    """Return the first meaning that fits the text, read with and then without any part in brackets."""
    for folded in dict.fromkeys((fold(text), fold(re.sub(r"[(\[][^(\[]*[)\]]$|/ ?\d+$", "", text)))):
        for meaning, pattern in words.items():
            if pattern.fullmatch(folded):
                return meaning
    return None


def _patterns(words: Mapping[T, str]) -> dict[T, re.Pattern[str]]:
    return {meaning: re.compile(pattern) for meaning, pattern in words.items()}


_STUDENT = "students?|pupil|learner|candidate|alumn[oa]|estudiante|schuler(in)?|eleve|etudiant|alun[oa]"
_MAXIMUM = (
    r"max(imum|imo|ima|imal)?( ?(points?|pts|score|marks?|grade|punkte|punktzahl|possible))*|out of|full marks"
    r"|(total )?(points|pts|marks) (possible|available)|possible( points)?|bareme"
    r"|(puntos|puntuacion|nota|note|pontuacao) (posibles|possiveis|maxim(os|a|ale))|hochstpunktzahl"
)
_CATEGORY = "(grading |assignment |task )?(category|type)|assignment group|tag|categori[ae]|kategorie"
_WEIGHT = "weight(s|ing)?( %)?|peso|ponderacion|gewicht(ung)?|coef(f|ficient)?|ponderation"
_DUE = "due( date| at)?|date( due)?|deadline|fecha( de entrega)?|datum|data( de entrega)?|echeance"
_TERM = "(academic )?(term|semester|year|period)( code)?|session|quarter|semestre|periodo|trimestre"

HEADERS = _patterns(
    {
        Role.ID: rf"(({_STUDENT}|(unique |sis )?user|anon|org defined|person|roll|registration) ?)?id( number)?"
        rf"|({_STUDENT}|roll|registration|admission|matric) ?(number|no|nr|num|code|#)|id (de[l]? )?({_STUDENT})"
        r"|[sup]id|emplid|identifier|id nummer|matrikel(nummer|nr)|matricul[ae]|numero (de |d )?"
        r"(id|identification|identificacao|etudiant)|id de(l)? (usuario unico|estudiante)|dni|学号|学籍番号|학번",
        Role.OTHER_ID: rf"(({_STUDENT}) )?e ?mail( address| adresse)?|user ?name|(sis )?login( id)?|net ?id"
        r"|integration id|(direccion de )?correo( electronico)?|(adresse de )?courriel|endereco de e ?mail"
        r"|nombre de usuario|anmeldename|benutzername|nom d utilisateur",
        Role.FIRST_NAME: rf"(({_STUDENT}) )?(first|given) ?names?|first|forename|vorname|prenom|имя",
        Role.LAST_NAME: rf"(({_STUDENT}) )?(last|family) ?name|last|surname|apellidos?( s)?|nachname"
        r"|nom de famille|sobrenome|apelido|фамилия",
        Role.NAME: rf"(({_STUDENT}|full) ?)?names?|{_STUDENT}|nombre( completo)?|nom( complet)?|nome( completo)?"
        r"|姓名|氏名|名前|이름|фио|студент|ученик|الاسم|όνομα|ονομα",
        Role.TOTAL: r"((course|final|overall|current|weighted|running|grand|letter|term|semester|cum(ulative)?)"
        r" )*(total|average|avg|mean|sum|grade|score|mark|percent(age)?|%|letter|gpa|rank|result|points)"
        r"( (points|pts|score|marks?|grade|percent(age)?|%))*|overall( %)?|.+ (total|subtotal|average|avg|gesamt)"
        r"|gesamt(punkte|note)?|summe|durchschnitt|endnote|promedio( general| final)?|moyenne( generale)?"
        r"|media( final)?|suma|soma|(nota|note|calificacion) finale?|total (del?|du|do) .+|总分|合計|итого",
        Role.INFO: r"(.+ )?(sections?|cohort( name)?)|section name|(lab |tutorial |tutor )?group|team|class|form"
        r"|(year|grade) (level|group)|level|year|term|semester|period|gender|sex|age|major|program(me)?|school"
        r"|institution|department|campus|teacher|tutor|instructor|status|(days )?absen(t|ces)|tardies|credits?"
        r"|credit hours|units|room|seat|grupp?[oe]|groupe|seccion|klasse|classe|turma|edad|sexo|alter|geschlecht",
        Role.IGNORED: r"(.+ )?(comments?|feedback|remarks?|timestamp|phone( number)?)|notes|comentarios?"
        r"|observaciones|kommentar|bemerkung(en)?|commentaires?|date( of birth)?|dob|birth ?date|zip( code)?"
        r"|last access|#|no|nr|n|row|index|unnamed \d+",
    }
)

LONG_HEADERS = _patterns(
    {
        Role.TASK_NAME: r"(task|assignment|assessment|(grade )?item|activity|course|module|subject|exam|test|quiz)"
        r"s?( ?(name|title|id|code|number))?|id assessment|catalog (nbr|number)|curso|asignatura|tarea|kurs|fach"
        r"|aufgabe|cours|matiere|devoir|disciplina|tarefa",
        Role.SCORE: r"grade ?points?|grd pts per unit|(final |letter |course |raw )?(score|grade|mark)|points?"
        r"( earned| received)?|marks|result|value|rating|nota|note|punkte|calificacion|puntos",
        Role.TERM: _TERM,
        Role.MAXIMUM: _MAXIMUM,
        Role.CATEGORY: _CATEGORY,
        Role.WEIGHT: _WEIGHT,
        Role.DUE: _DUE,
    }
)

# Keyed by the column of `Gradebook.tasks` that they fill.
TASK_FACTS = _patterns(
    {
        "max_points": rf"{_MAXIMUM}|points|pts|marks|puntos|punkte|pontos",
        "category": _CATEGORY,
        "weight": _WEIGHT,
        "due": _DUE,
    }
)

SUMMARY_ROW = re.compile(
    r"((class|course|section|group|overall|grand|sub) ?)?(averages?|avg|mean|median|totals?|sum|count|min(imum)?"
    r"|highest|lowest|high|low|std?( ?dev)?|sd|standard deviation|promedio|media|mediana|moyenne|mittelwert"
    r"|durchschnitt|summe|gesamt|suma|平均|среднее)( (score|mark|grade|%|general|de (la )?classe?|da turma))?"
)

# Tells a score column from a column of ids, or of yes and no.
TASK_WORD = re.compile(
    r"(hw|q|quiz|test|exam|lab|task|homework|assignment|essay|project|midterm|final)\d*( .*)?"
)
