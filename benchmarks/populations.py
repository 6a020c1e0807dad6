"""Simulated populations whose true metrics are known, and samples from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax

from reportgen.analysis.evaluator import evaluate
from reportgen.config.settings import Settings
from reportgen.predictions import Predictions
from reportgen.stats.design import Design
from reportgen.stats.estimate import Precision

SPREADS = {"equal": 1.0, "wide": 2.0, "narrow": 0.5, "tied": 1.0}
ROWS_EACH = 3


def values_of(rows, threshold=None):
    return {key: estimate.value for key, estimate in evaluate(rows, Settings(), threshold).metrics.items()}


@dataclass(frozen=True)
class Binormal:
    """Normal scores in both classes. With equal spreads the probabilities are calibrated."""

    auc: float
    prevalence: float
    shape: str = "equal"

    @cached_property
    def gap(self):
        return ndtri(self.auc) * np.hypot(1, SPREADS[self.shape])

    @cached_property
    def cut(self):
        """The latent score at which sensitivity equals specificity."""
        return self.gap / (1 + SPREADS[self.shape])

    @cached_property
    def threshold(self):
        return float(self.risk(self.cut))

    def risk(self, latent):
        slope = self.gap / max(SPREADS[self.shape], 1)
        return expit(np.log(self.prevalence / (1 - self.prevalence)) + slope * (latent - self.gap / 2))

    def rows(self, truth, latent, **extra):
        scores = self.risk(latent)
        return Predictions(("1", "0"), "1", truth, (scores < self.threshold).astype(np.int8), scores, **extra)

    def rows_from_noise(self, truth, noise, **extra):
        return self.rows(truth, np.where(truth == 0, self.gap + SPREADS[self.shape] * noise, noise), **extra)

    @cached_property
    def grid(self):
        """The population as a count table: each true class at each score, with its probability."""
        step = 0.8 if self.shape == "tied" else 0.005
        edges = self.cut + step * np.arange(-round(9 / step), round(13 / step))
        shares = [np.diff(ndtr((edges - self.gap) / SPREADS[self.shape])), np.diff(ndtr(edges))]
        mass = np.concatenate([self.prevalence * shares[0], (1 - self.prevalence) * shares[1]])
        centres = np.tile(edges[:-1] + step / 2, 2)
        return self.rows(np.repeat(np.int8([0, 1]), len(edges) - 1), centres), mass / mass.sum()

    @cached_property
    def whole(self):
        rows, mass = self.grid
        return counted(rows, np.round(mass * 1e13).astype(np.int64))

    @cached_property
    def truth(self):
        return values_of(self.whole, self.threshold)

    def sample(self, positives, random):
        """A count table, so that five million cases cost no more than five thousand."""
        rows, mass = self.grid
        return counted(rows, random.multinomial(round(positives / self.prevalence), mass))

    def draw_truth(self, cases, random):
        return (random.random(cases) >= self.prevalence).astype(np.int8)


def counted(rows, count):
    return replace(rows, count=count).take(count > 0)


def class_sizes(classes, smallest, tail):
    """With a long tail, the k-th class is 1/k of the largest."""
    return smallest * (classes / np.arange(1, classes + 1) if tail else np.ones(classes))


def confusion_shares(sizes, recall, random):
    """Small classes do a little worse, and errors go to a neighbour or to a class in proportion to its size."""
    classes = len(sizes)
    errors = np.minimum((1 - recall) * np.linspace(0.6, 1.4, classes) * random.uniform(0.7, 1.3, classes), 0.9)
    elsewhere = sizes / sizes.sum() + np.eye(classes, k=1) / 2 + np.eye(classes, k=-1) / 2
    np.fill_diagonal(elsewhere, 0)
    rates = elsewhere / elsewhere.sum(axis=1, keepdims=True) * errors[:, None] + np.diag(1 - errors)
    return rates * sizes[:, None] / sizes.sum()


def scored_classes(truth, sizes, gap, random, **extra):
    """Calibrated probabilities for each class."""
    evidence = random.normal(size=(len(truth), len(sizes))) + gap * np.eye(len(sizes))[truth]
    scores = softmax(gap * evidence + np.log(sizes), axis=1)
    return Predictions(tuple(map(str, range(len(sizes)))), None, truth, scores.argmax(axis=1), scores, **extra)


def draw_design(random, cases, sampling):
    """`sampling` is plain, subjects or weights. With subjects, `cases` counts them."""
    subject = np.repeat(np.arange(cases), ROWS_EACH) if sampling == "subjects" else None
    weight = random.lognormal(0, 0.6, cases) if sampling == "weights" else None
    return Design.of(cases if subject is None else len(subject), weight, weight, subject, Precision())


def draw_noise(random, design, columns, likeness, of_subject):
    """Standard normal. A row's columns correlate by `likeness`, and a subject's rows by `of_subject`."""

    def draw(rows):
        shared, own = random.normal(size=(rows, 1)), random.normal(size=(rows, columns))
        return np.sqrt(likeness) * shared + np.sqrt(1 - likeness) * own

    noise = draw(len(design.mass))
    if design.subject is None:
        return noise
    return np.sqrt(of_subject) * draw(design.subjects)[design.subject] + np.sqrt(1 - of_subject) * noise
