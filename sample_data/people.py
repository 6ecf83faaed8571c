"""Made-up students."""

from itertools import product

import numpy as np
import pandas as pd

_GIVEN = """Aisha Amara Andrés Ben Chloé Daniel Dev Elena Emeka Farah Grace Hana Hugo Imani Ivan Jamal Jia
Jonas Kai Leila Liam Lucía Marta Mateo Mei Nadia Noah Olivia Omar Priya Rosa Sam Sofia Tariq Yuki Zoë"""
_FAMILY = """Abara Adler Bauer Brennan Castillo Chen Costa Dubois Eriksen Farouk García Haddad Ito Jensen Kaya
Kim Kowalski Larsen Mehta Moreau Müller Nakamura Nguyen Novak O'Neill Okafor Park Petrov Quinn Rahman Rossi
Santos Singh Tanaka Varga Walsh Yilmaz Zhang"""


def roster(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return names by student id, in order of family name."""
    everyone = [f"{given} {family}" for family, given in product(_FAMILY.split(), _GIVEN.split())]
    names = [everyone[place] for place in np.sort(rng.choice(len(everyone), count, replace=False))]
    ids = [f"S{number}" for number in 100_000 + rng.choice(900_000, count, replace=False)]
    return pd.DataFrame({"name": names}, pd.Index(ids, name="student"))
