"""What reading a wide or a long table yields, before it becomes a gradebook."""

from dataclasses import dataclass

import pandas as pd

from psp_engine.arrays import Floats, Ints
from psp_engine.readers.table import Table


@dataclass(frozen=True, eq=False)
class Parts:
    """`places` holds, for each student, their first place in `table.rows`."""

    points: Floats
    states: Ints
    tasks: pd.DataFrame
    students: pd.DataFrame
    places: Ints
    table: Table
    records: pd.DataFrame | None = None
