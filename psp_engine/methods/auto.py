"""Auto: try several models on the same unseen scores, then blend them as far as each earns it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats
from psp_engine.gradebook import KnownScores
from psp_engine.methods.base import Method
from psp_engine.methods.members import Member, members_for
from psp_engine.metrics import mae, rmse
from psp_engine.models.base import Model
from psp_engine.models.blend import Blend, blend_weights
from psp_engine.models.lessons import pick_lessons
from psp_engine.searches.evaluator import Candidate, plain_settings
from psp_engine.workers import Workers

BLEND_LABEL = "Blend"


@dataclass(frozen=True)
class Auto(Method):
    """A step for each member, then one for their blend, so that a run's curve is a leaderboard.

    The blend's trials have a row for each member, with its name under `member` and its `weight`.
    """

    title = "Auto"

    def plan(self, known: KnownScores) -> list[float]:
        costs = [member.cost(known) for member in members_for(known.shape)]
        return [*costs, 0.1 * sum(costs)]

    def steps(self, known: KnownScores, workers: Workers, seed: int) -> Iterator[Candidate]:
        members, candidates = members_for(known.shape), []
        cells = known.take(pick_lessons(known, seed))

        def audition(member: Member) -> Candidate:
            model, predicted = member.audition(known, workers, seed)
            return _candidate(member.label, model, cells, known.clip(predicted, cells.columns))

        for candidate in workers.overlap(audition, members):
            candidates.append(candidate)
            yield candidate
        yield _blend(members, candidates)

    def choose(self, candidates: Sequence[Candidate]) -> Candidate:
        """Take the blend, or the best member of a run that was stopped before it."""
        if candidates[-1].label == BLEND_LABEL:
            return candidates[-1]
        return min(candidates, key=lambda candidate: candidate.loss)


def _candidate(label: str, model: Model, cells: KnownScores, predicted: Floats) -> Candidate:
    errors = np.nan_to_num(predicted - cells.values, nan=np.inf)
    trial = plain_settings(model) | {"generation": 0, "rmse": rmse(errors), "mae": mae(errors)}
    return Candidate(label, model, cells, predicted, errors**2, pd.DataFrame([trial]))


def _blend(members: list[Member], candidates: list[Candidate]) -> Candidate:
    cells, predicted = candidates[0].cells, np.array([candidate.predicted for candidate in candidates])
    trust = np.array([member.trust for member in members])
    weights = blend_weights(predicted - cells.values, trust / trust.sum())
    used = np.argsort(-weights)[: np.count_nonzero(weights)]
    model = Blend(
        tuple((float(weights[at]), candidates[at].model) for at in used),
        ", ".join(f"{candidates[at].label} {weights[at]:.0%}" for at in used),
    )
    trials = pd.concat([candidate.trials[["generation", "rmse", "mae"]] for candidate in candidates])
    return replace(
        _candidate(BLEND_LABEL, model, cells, weights[used] @ predicted[used]),
        trials=trials.assign(member=[member.label for member in members], weight=weights),
    )
