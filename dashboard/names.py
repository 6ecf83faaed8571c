"""What to call each student on screen."""

import pandas as pd

from psp_engine.gradebook import Gradebook


def display_names(book: Gradebook, hidden: bool) -> pd.Series:
    names = book.students["name"]
    ids = names.index.to_series()
    if hidden:
        # Numbering in file order would give away each student's place in the alphabet.
        numbers = pd.util.hash_pandas_object(ids, index=False).rank(method="first").astype(int)
        return ("Student " + numbers.astype(str).str.zfill(len(str(len(ids))))).rename("name")
    return names.where(~names.duplicated(keep=False), names + " (" + ids + ")")
