"""Pattern search: Gómez-Pulido et al. (2020), section 4.1.3."""

import numpy as np

from psp_engine.searches.space import Objective

_FIRST_MESH, _WIDEST_MESH, _FINEST_MESH = 0.25, 0.5, 1e-3


def pattern_search(objective: Objective, dimensions: int, budget: int, random: np.random.Generator) -> None:
    """Poll one mesh step each way along every axis; widen the mesh on success and halve it on failure.

    When the mesh has closed, or all around has diverged, the search starts again from a random point.
    That way it spends the same `budget` of trials as the searches that it is compared with.
    """
    pattern = np.vstack([np.eye(dimensions), -np.eye(dimensions)])
    while budget > 0:
        point, mesh = random.random(dimensions), _FIRST_MESH
        loss, budget = objective(point[None])[0], budget - 1
        while budget > 0 and mesh > _FINEST_MESH:
            polled = np.clip(point + mesh * pattern, 0, 1)[:budget]
            losses, budget = objective(polled), budget - len(polled)
            if losses.min() < loss:
                point, loss, mesh = polled[losses.argmin()], losses.min(), min(2 * mesh, _WIDEST_MESH)
            elif np.isfinite(loss):
                mesh /= 2
            else:
                break
