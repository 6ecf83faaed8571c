"""The printable record of a mark that stands in for an excused or missed assessment."""

import pandas as pd

from psp_engine.exports.printable import render
from psp_engine.insights.grades import ApprovedMark, Ledger
from psp_engine.insights.make_up import EXPLANATIONS, METHODS


def make_up_record(ledger: Ledger, mark: ApprovedMark, options: pd.DataFrame, student: str) -> bytes:
    """`mark` is one of the ledger's, `options` are from `compare_options`, and `student` is what to call them."""
    book, policy, row = ledger.book, ledger.setup.policy, ledger.row_of(mark.student)
    return render(
        "make_up_record.html",
        course=book.title,
        student=student,
        mark=mark,
        maximum=book.scale[ledger.column_of(mark.task)],
        grade=ledger.current[row],
        letter=policy.letters_for(ledger.current[[row]])[0],
        unfinished=ledger.to_come[row].any(),
        methods=METHODS,
        explanation=EXPLANATIONS[mark.method],
        options=list(options.astype(object).where(options.notna(), None).itertuples()),
        policy=policy.describe(book),
        digest=book.digest,
    )
