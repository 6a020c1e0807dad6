"""Nested cross-validation. Whatever is learnt, the setting and threshold included, comes from training rows alone."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from ..analysis.trials import Parameters, Trial
from ..stats import Array, metrics
from ..stats.ranking import Ranking
from ..stats.thresholds import best_threshold, roundest_up_to
from .candidates import Candidate, Fitted

INNER_FOLDS = 3


@dataclass(frozen=True)
class Examples:
    values: Array
    labels: Array
    subjects: Array | None

    def take(self, rows: Array) -> "Examples":
        return Examples(self.values[rows], self.labels[rows], None if self.subjects is None else self.subjects[rows])

    @property
    def fewest(self) -> int:
        """The independent cases of the rarest class."""
        units = np.arange(len(self.labels)) if self.subjects is None else self.subjects
        return min(len(np.unique(units[self.labels == label])) for label in range(self.labels.max() + 1))

    def folds(self, count: int, seed: int) -> Array:
        """Each row's fold: stratified, with a subject's rows together."""
        splitter = (StratifiedKFold if self.subjects is None else StratifiedGroupKFold)(
            count, shuffle=True, random_state=seed
        )
        folds = np.empty(len(self.labels), int)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about a class with fewer rows than folds
            for fold, (_, held_out) in enumerate(splitter.split(self.values, self.labels, self.subjects)):
                folds[held_out] = fold
        return folds

    def usable(self, folds: Array) -> list[int]:
        """The folds that have rows, and leave every class among the others to learn from."""
        return [
            fold for fold in np.unique(folds) if len(np.unique(self.labels[folds != fold])) == self.labels.max() + 1
        ]


def train(candidate: Candidate, sample: Examples, folds: Array | None = None) -> tuple[Fitted, Parameters, list[Trial]]:
    """Choose the setting and threshold by cross-validation within `sample`, then fit to all of it."""
    grid = candidate.grid
    setting, threshold = grid[0], None
    trials: list[Trial] = []
    if len(grid) > 1 or candidate.remedy == "threshold":
        inner = sample.folds(INNER_FOLDS, candidate.plan.seed) if folds is None else folds
        trials, thresholds = _try_each(candidate, sample, inner)
        best = min(range(len(trials)), key=lambda place: trials[place].error)
        setting, threshold = grid[best], thresholds[best]
    fitted = candidate.fit(candidate.prepare(sample.values, sample.labels), setting)
    return replace(fitted, threshold=threshold), setting, trials


def _try_each(candidate: Candidate, sample: Examples, folds: Array) -> tuple[list[Trial], list[float | None]]:
    grid, usable = candidate.grid, sample.usable(folds)
    predicted, scores = np.zeros((len(grid), len(folds)), int), np.zeros((len(grid), len(folds)))
    for fold in usable:
        held_out = folds == fold
        training = candidate.prepare(sample.values[~held_out], sample.labels[~held_out])
        for place, setting in enumerate(grid):
            predicted[place, held_out], own = candidate.fit(training, setting).predict(sample.values[held_out])
            scores[place, held_out] = own[:, 0]
    tried = np.isin(folds, usable)
    truth, trials, thresholds = sample.labels[tried], [], []
    for setting, labels, own in zip(grid, predicted[:, tried], scores[:, tried]):
        ranking = Ranking.of(own, truth == 0, None)
        moved = candidate.remedy == "threshold" and not ranking.missing_class
        thresholds.append(_youden_point(ranking, own) if moved else None)
        # Judged by its own labels, so that moving the threshold keeps the very model that no remedy gives.
        trials.append(trial_of(setting, truth, labels, folds[tried]))
    return trials, thresholds


def trial_of(setting: Parameters, truth: Array, predicted: Array, folds: Array) -> Trial:
    def error(rows: Array) -> float:
        return float(
            np.mean([np.mean(predicted[rows & (truth == label)] != label) for label in np.unique(truth[rows])])
        )

    errors = [error(folds == fold) for fold in np.unique(folds)]
    return Trial(setting, float(np.mean(errors)), float(np.std(errors, ddof=1)) if errors[1:] else 0.0)


def _youden_point(ranking: Ranking, scores: Array) -> float:
    """As a short number, since the report tells the user to apply it."""
    best = best_threshold(ranking, metrics.youden.formula)
    return roundest_up_to(best, scores.max(where=scores < best, initial=-np.inf))
