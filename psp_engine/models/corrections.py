"""Two ways to learn what the Gaussian model misses: ceilings, runs of zeros, one-off slips."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import KnownScores
from psp_engine.models.base import Fitted, Model
from psp_engine.models.blas import one_blas_thread
from psp_engine.models.context import Context, Scaling, chunks
from psp_engine.models.lessons import Lessons

Corrector = Callable[[Floats, Ints], Floats]


@dataclass(frozen=True, eq=False)
class Corrected(Fitted):
    """`held_out` predicts the lessons' scores, each by a corrector that did not see its student."""

    base: Fitted
    context: Context
    corrector: Corrector
    held_out: Floats

    @one_blas_thread()
    def predict(self, rows: Ints, columns: Ints) -> Floats:
        predicted = np.empty(len(rows))
        for chunk in chunks(len(rows)):
            expected = self.base.predict(rows[chunk], columns[chunk])
            features = self.context.features(rows[chunk], columns[chunk], expected)
            predicted[chunk] = expected + self.corrector(features, columns[chunk])
        return predicted


@dataclass(frozen=True)
class Correction(Model):
    """The Gaussian model's prediction plus the mistake expected in the cell's context."""

    @one_blas_thread()
    def fit(self, known: KnownScores, seed: int = 0) -> Corrected:
        def learn() -> Corrected:
            lessons = Lessons.of(known, seed)
            corrector, held_out = self._learn(lessons, np.random.default_rng(seed))
            return Corrected(
                lessons.model.fit(known), Context.of(known), corrector, lessons.expected + held_out
            )

        return known.memo((self, seed), learn)

    @abstractmethod
    def _learn(self, lessons: Lessons, random: np.random.Generator) -> tuple[Corrector, Floats]:
        """Return the corrector, and each lesson's correction as learned from other students."""


@dataclass(frozen=True)
class KernelCorrection(Correction):
    """Kernel ridge regression in Nyström's approximation, with a Gaussian kernel.

    Args:
        landmarks: How many lessons the kernel is centred on.
        reach: The kernel's variance, in units of the standardised features' total variance.
        same_task: How much more alike two cells are for being on the same task.
        ridge: The penalty on the correction's size.
    """

    landmarks: int = 300
    reach: float = 3.0
    same_task: float = 0.2
    ridge: float = 1.5

    def _learn(self, lessons: Lessons, random: np.random.Generator) -> tuple[Corrector, Floats]:
        picked = random.permutation(len(lessons.cells))[: self.landmarks]
        likeness = self._kernel(lessons, picked)
        design = likeness(lessons.features, lessons.cells.columns)
        folds = [lessons.folds == fold for fold in np.unique(lessons.folds)]
        parts = [design[fold].astype(float) for fold in folds]
        grams = [part.T @ part for part in parts]
        pulls = [part.T @ lessons.mistakes[fold] for part, fold in zip(parts, folds, strict=True)]
        gram = np.sum(grams, axis=0) + self.ridge * design[picked] + 1e-3 * np.eye(len(picked))
        pull, held_out = np.sum(pulls, axis=0), np.empty(len(design))
        for fold, part, own_gram, own_pull in zip(folds, parts, grams, pulls, strict=True):
            held_out[fold] = part @ np.linalg.solve(gram - own_gram, pull - own_pull)
        weights = np.linalg.solve(gram, pull).astype(np.float32)
        return lambda features, columns: likeness(features, columns) @ weights, held_out

    def _kernel(self, lessons: Lessons, picked: Ints) -> Callable[[Floats, Ints], Floats]:
        """Return the function from cells' features and tasks to their likeness to each landmark."""
        scaling = Scaling.of(lessons.features)
        unit = np.float32(1 / np.sqrt(self.reach * lessons.features.shape[1]))

        def place(features: Floats) -> Floats:
            points = scaling(features) * unit
            halves = -np.einsum("ij,ij->i", points, points) / 2
            return np.column_stack([points, halves, np.ones_like(halves)])

        # With the last two columns swapped, one product gives x·z − |x|²/2 − |z|²/2 = −|x − z|²/2.
        landmarks = place(lessons.features[picked])
        landmarks[:, [-2, -1]] = landmarks[:, [-1, -2]]
        on_task = np.arange(lessons.cells.shape[1])[:, None] == lessons.cells.columns[picked]
        boosts = (1 + self.same_task * on_task).astype(np.float32)

        def likeness(features: Floats, columns: Ints) -> Floats:
            table = place(features) @ landmarks.T
            return np.multiply(np.exp(table, out=table), boosts[columns], out=table)

        return likeness


@dataclass(frozen=True)
class TreeCorrection(Correction):
    """Extremely randomised trees, each grown on a random two thirds of the students.

    Args:
        trees: How many to grow.
        leaf: The fewest lessons in a leaf.
    """

    trees: int = 60
    leaf: int = 10

    def _learn(self, lessons: Lessons, random: np.random.Generator) -> tuple[Corrector, Floats]:
        from sklearn.tree import ExtraTreeRegressor  # Takes a second to import.

        features, mistakes, forest = lessons.features, lessons.mistakes, []
        students, owners = np.unique(lessons.cells.rows, return_inverse=True)
        sums, votes = np.zeros(len(mistakes)), np.zeros(len(mistakes))
        for _ in range(self.trees):
            taught = (random.permutation(len(students)) % 3 != 1)[owners]
            tree = ExtraTreeRegressor(
                min_samples_leaf=self.leaf, max_features=0.3, random_state=random.integers(2**31)
            )
            forest.append(tree.fit(features[taught], mistakes[taught], check_input=False).tree_)
            sums[~taught] += forest[-1].predict(features[~taught])[:, 0]
            votes += ~taught

        def correct(features: Floats, columns: Ints) -> Floats:
            return np.mean([tree.predict(features)[:, 0] for tree in forest], axis=0)

        return correct, sums / np.maximum(votes, 1)
