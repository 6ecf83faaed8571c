"""Keep each finished step of a long search on disk, so that the same search can pick up from there."""

import hashlib
import json
import tempfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from psp_engine.errors import RunError
from psp_engine.gradebook import KnownScores
from psp_engine.models.base import Model
from psp_engine.searches.evaluator import Candidate


class Checkpoint:
    """A folder of plain arrays, one file a step, named by a digest of all that decides the step."""

    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder)

    def path(self, known: KnownScores, *settings: object) -> Path:
        digest = hashlib.sha256(repr((version("psp"), known.shape, settings)).encode())
        for array in (known.rows, known.columns, known.values, *vars(known.side).values()):
            digest.update(b"none" if array is None else array.tobytes())
        return self._folder / f"{digest.hexdigest()}.npz"

    def load(self, path: Path, label: str, model: Model, cells: KnownScores) -> Candidate | None:
        """Return the saved step, with `model` set as it found best. A damaged file counts as absent."""
        try:
            with np.load(path, allow_pickle=False) as saved:
                best = replace(model, **json.loads(str(saved["settings"])))
                trials = pd.DataFrame({name: saved[f"trials.{name}"] for name in saved["columns"].tolist()})
                return Candidate(label, best, cells, saved["predicted"], saved["losses"], trials)
        except (OSError, EOFError, ValueError, KeyError, BadZipFile):
            return None

    def save(self, path: Path, candidate: Candidate) -> None:
        arrays = {f"trials.{name}": np.array(column.tolist()) for name, column in candidate.trials.items()}
        arrays |= {
            "columns": np.array(list(candidate.trials)),
            "settings": np.array(json.dumps(candidate.settings)),
        }
        arrays |= {"predicted": candidate.predicted, "losses": candidate.losses}
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".part", delete=False) as part:
                np.savez_compressed(part, allow_pickle=False, **arrays)
            Path(part.name).replace(path)
        except OSError as error:
            raise RunError(f"Could not write a checkpoint in {self._folder}: {error.strerror}.") from error
