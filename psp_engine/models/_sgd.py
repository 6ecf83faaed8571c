"""Gradient descent for a batch of fits that share cells and differ in K, β and λ."""

import numpy as np
from numba import njit

from psp_engine.arrays import Floats, Ints
from psp_engine.models._lanes import LANES, load, multiply_add, splat, store

# No sane fit has a mean squared error near this.
_DIVERGED = 1e6


@njit(nogil=True, cache=True)
def descend(
    weights: Floats,
    cells: Ints,
    targets: Floats,
    pulls: Floats,
    rates: Floats,
    floors: Floats,
    losses: Floats,
) -> Ints:
    """Run one epoch for each row of `losses`, and return how many each lane ran before diverging.

    Args:
        weights: As in `_weights`.
        cells: Pairs of its row numbers, in training order, with one spare cell at the end.
        pulls: For each row of `weights`, how hard each visit pulls its offset towards zero.
        rates: The lanes' 2β, 1 − βλ, and 2β for offsets (0 to leave them out).
        floors: (1 + K) × LANES, added at each update. Tiny, so that factors never decay into slow
            denormal numbers; zero beyond a lane's own K, so that those factors stay zero.
        losses: Receives each epoch's mean squared error; infinite once a lane has diverged.
    """
    width = weights.shape[1]
    step, decay, offset_step = load(rates, 0), load(rates, 1), load(rates, 2)
    survived = np.zeros(LANES, dtype=np.int64)
    for epoch in range(len(losses)):
        dot = squares = splat(0.0)
        for k in range(1, width):
            dot = multiply_add(
                load(weights, cells[0, 0] * width + k), load(weights, cells[0, 1] * width + k), dot
            )
        for cell in range(len(targets)):
            student, task = cells[cell, 0] * width, cells[cell, 1] * width
            next_student, next_task = cells[cell + 1, 0] * width, cells[cell + 1, 1] * width
            student_offset, task_offset = load(weights, student), load(weights, task)
            error = splat(targets[cell]) - task_offset - student_offset - dot
            squares = multiply_add(error, error, squares)
            student_push = multiply_add(splat(-pulls[cells[cell, 0]]), student_offset, error)
            task_push = multiply_add(splat(-pulls[cells[cell, 1]]), task_offset, error)
            store(weights, student, multiply_add(offset_step, student_push, student_offset))
            store(weights, task, multiply_add(offset_step, task_push, task_offset))
            gain, dot = step * error, splat(0.0)
            # The next cell's dot product rides along, hiding its latency behind these stores.
            for k in range(1, width):
                u, v, floor = load(weights, student + k), load(weights, task + k), load(floors, k)
                store(weights, student + k, multiply_add(gain, v, multiply_add(decay, u, floor)))
                store(weights, task + k, multiply_add(gain, u, multiply_add(decay, v, floor)))
                dot = multiply_add(load(weights, next_student + k), load(weights, next_task + k), dot)
        store(losses, epoch, squares * splat(1 / len(targets)))
        for lane in range(LANES):
            if survived[lane] == epoch and losses[epoch, lane] < _DIVERGED:
                survived[lane] += 1
            else:
                losses[epoch, lane] = np.inf
        if survived.max() <= epoch:
            break
    return survived
