import numpy as np
import pytest

from psp_engine.models.sgd import GradientDescent, starting_draws, starting_size, training_order
from tests.planted import planted_known, predict_all


def plain_descent(model, known, seed):
    """Equations 13 and 14, cell by cell, from the same start and in the same order."""
    students = known.shape[0]
    factors = starting_draws(known, model.k, seed)[:, 1:] * starting_size(known, model.k, model.offsets)
    u, v = factors[:students].astype(float), factors[students:].astype(float)
    a, b = np.zeros(students), np.zeros(known.shape[1])
    units, losses = model.units(known), []
    targets = (known.values - units.centres[known.columns]) / units.spreads[known.columns]
    for _ in range(model.epochs):
        errors = []
        for cell in training_order(known, seed):
            s, i = known.rows[cell], known.columns[cell]
            e = targets[cell] - a[s] - b[i] - u[s] @ v[i]
            u[s], v[i] = (
                u[s] + model.beta * (2 * e * v[i] - model.lam * u[s]),
                v[i] + model.beta * (2 * e * u[s] - model.lam * v[i]),
            )
            if model.offsets:
                a[s] += 2 * model.beta * (e - a[s] / known.student_counts[s])
                b[i] += 2 * model.beta * (e - b[i] / known.task_counts[i])
            errors.append(e)
        losses.append(np.mean(np.square(errors)))
    return units.centres + units.spreads * (a[:, None] + b + u @ v.T), losses


@pytest.mark.parametrize("offsets", [False, True])
@pytest.mark.parametrize("k", [1, 3, 20])
def test_the_kernel_follows_the_equations(k, offsets):
    known = planted_known(students=14, tasks=7)
    model = GradientDescent(k, beta=0.04, lam=0.05, epochs=12, offsets=offsets)
    fitted = model.fit(known, seed=5)
    expected, losses = plain_descent(model, known, seed=5)
    np.testing.assert_allclose(predict_all(fitted, known.shape), expected, atol=2e-5)
    np.testing.assert_allclose(fitted.convergence(), losses, rtol=1e-3)


def test_lanes_of_different_rank_do_not_disturb_each_other():
    known = planted_known()
    models = [GradientDescent(k, beta=0.03, lam=0.01) for k in (1, 9, 2)]
    together, _ = GradientDescent.try_batch(models, known, known.rows, known.columns, 0)
    for model, predicted in zip(models, together, strict=True):
        alone, _ = GradientDescent.try_batch([model], known, known.rows, known.columns, 0)
        np.testing.assert_array_equal(predicted, alone[0])


def test_a_diverging_fit_stops_counting_and_spares_its_neighbours():
    known = planted_known()
    models = [GradientDescent(beta=5.0, epochs=30), GradientDescent(beta=0.01, epochs=30)]
    predicted, updates = GradientDescent.try_batch(models, known, known.rows, known.columns, 0)
    assert np.isnan(predicted[0]).all()
    assert np.isfinite(predicted[1]).all()
    assert updates.tolist() == [len(known), 30 * len(known)]
    assert np.isnan(predict_all(models[0].fit(known), known.shape)).all()
