"""The units of work that run side by side: one candidate on one fold, or its final model."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from ..analysis.trials import Boundary, Parameters, Trial
from ..stats import Array
from .candidates import Candidate, Fitted, Inapplicable
from .cross_validation import Examples, train
from .features import Features
from .svm import Svm

GRID_POINTS = 120


@dataclass(frozen=True)
class Done:
    """Predictions for some rows of the table. A job that could not be done has only `skipped`."""

    rows: Array = field(default_factory=lambda: np.zeros(0, int))
    labels: Array = field(default_factory=lambda: np.zeros(0, int))
    scores: Array = field(default_factory=lambda: np.zeros(0))
    setting: Parameters = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    threshold: float | None = None
    support_vectors: int | None = None
    boundary: Boundary | None = None
    skipped: str | None = None


def perform(candidate: Candidate, features: Features, folds: Array, fold: int | None) -> Done:
    """With no fold, the final model: the only one that ever sees the test rows, and then only to predict them."""
    everything = Examples(features.values, features.labels, features.subjects)
    sample = everything.take(~features.is_test)
    try:
        # The libraries warn of slow convergence and constant columns in every fold; the report judges the outcome.
        with warnings.catch_warnings(action="ignore"):
            fitted, setting, trials = (
                train(candidate, sample, folds) if fold is None else train(candidate, sample.take(folds != fold))
            )
            rows = np.arange(len(features.labels)) if fold is None else np.flatnonzero(folds == fold)
            labels, scores = fitted.predict(features.values[rows])
    except Inapplicable as inapplicable:
        return Done(skipped=inapplicable.reason)
    support = len(fitted.estimator.support) if isinstance(fitted.estimator, Svm) else None
    flat = fold is None and len(features.names) == 2 and not features.categorical.any()
    boundary = _boundary(candidate.name, fitted, sample, features) if flat else None
    return Done(rows, labels, scores, setting, trials, fitted.threshold, support, boundary)


def _boundary(name: str, fitted: Fitted, sample: Examples, features: Features) -> Boundary:
    training = fitted.training
    numbers = training.encoder.named_transformers_["numbers"]
    learnt, points = numbers[-1].inverse_transform(training.values), numbers[0].transform(sample.values)
    margin = np.maximum(np.ptp(points, axis=0) * 0.05, 1e-6)
    xs, ys = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, GRID_POINTS).T
    regions, scores = fitted.predict(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
    is_svm, two = isinstance(fitted.estimator, Svm), len(features.classes) == 2
    return Boundary(
        name,
        features.names,
        features.classes,
        xs,
        ys,
        regions.reshape(len(ys), len(xs)),
        scores[:, 0].reshape(len(ys), len(xs)) if is_svm and two else None,
        points,
        sample.labels,
        support=learnt[fitted.estimator.support if is_svm else []],
        added=learnt[len(points) :],
        removed=np.delete(points, training.origins[training.origins >= 0], axis=0),
    )
