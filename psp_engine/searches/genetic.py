"""The genetic algorithm of Gómez-Pulido et al. (2020), section 4.1.2."""

import math

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.searches.space import Objective

ELITE_SHARE = 0.05
CROSSOVER_SHARE = 0.8
# The paper gives no size for its Gaussian mutation. Ours is a share of the range, and shrinks to zero.
MUTATION_SPREAD = 0.25


def genetic_search(
    objective: Objective, dimensions: int, population: int, generations: int, random: np.random.Generator
) -> None:
    """Evolve a uniform random population, calling `objective` once for each generation."""
    points: Floats = random.random((population, dimensions))
    for generation in range(generations):
        ranked = points[np.argsort(objective(points), kind="stable")]
        points = next_generation(ranked, MUTATION_SPREAD * (1 - generation / generations), random)


def next_generation(ranked: Floats, mutation_spread: float, random: np.random.Generator) -> Floats:
    """From points sorted best first, breed as many: the elite, then crossovers, then mutants."""
    population = len(ranked)
    elite = math.ceil(ELITE_SHARE * population)
    crossovers = round(CROSSOVER_SHARE * (population - elite))
    parents = ranked[random.permutation(select_by_rank(population, population - elite + crossovers, random))]
    mothers, fathers, mutants = np.split(parents, [crossovers, 2 * crossovers])
    scattered = np.where(random.random(mothers.shape) < 0.5, mothers, fathers)
    mutated = np.clip(random.normal(mutants, mutation_spread), 0, 1)
    return np.vstack([ranked[:elite], scattered, mutated])


def select_by_rank(population: int, count: int, random: np.random.Generator) -> Ints:
    """Stochastic uniform selection: equal steps along a line on which rank r has a length of 1/√r."""
    line = np.cumsum(1 / np.sqrt(np.arange(1, population + 1)))
    return np.searchsorted(line, (np.arange(count) + random.random()) * line[-1] / count)
