"""How often the search for weak segments is right. Usage: python -m benchmarks.segments [RUNS]"""

import sys

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.stats.segment_search import CodedColumn, round_bins, weak_segments

from .populations import ROWS_EACH, draw_design, draw_noise

SEED = 2027
LEAST_SUBJECTS = 20


def _explored(random, columns, sensitivity, sampling, planted=None):
    """The segments found among 6,000 cases, a third of them positive, and which positives were made weak.

    Columns are by turns a number and one of three categories. A planted segment has about 200 positives.
    """
    design = draw_design(random, 6000 // ROWS_EACH if sampling == "subjects" else 6000, sampling)
    of_subjects = ndtr(draw_noise(random, design, columns + 1, 0, 1)).T
    is_positive, values = of_subjects[0] < 1 / 3, of_subjects[1:]
    coded = [
        CodedColumn((3 * column).astype(int)) if index % 2 else CodedColumn(round_bins(100 * column)[0], ordered=True)
        for index, column in enumerate(values)
    ]
    shapes = {
        None: np.zeros(len(is_positive), bool),
        "a range": values[0] > 0.9,
        "two categories": (values[1] < 0.3) & (values[3] < 1 / 3),
        "a range in a category": (abs(values[0] - 0.48) < 0.15) & (values[1] < 1 / 3),
    }
    weak = shapes[planted] & is_positive
    error_rate = np.where(is_positive, 1 - sensitivity, 0.1) + 0.2 * weak
    error = draw_noise(random, design, 1, 0, 0.6)[:, 0] < ndtri(error_rate)
    segments = weak_segments(coded, error, [is_positive, ~is_positive], design, LEAST_SUBJECTS)
    return [segment.rows(coded) & is_positive for segment in segments], weak


def false_alarm_rate(random, runs, columns, sensitivity, sampling="plain"):
    """How often a model with no weak segment gets one."""
    return np.mean([bool(_explored(random, columns, sensitivity, sampling)[0]) for _ in range(runs)])


def power(random, runs, columns, sensitivity, planted):
    """How often a fall of 20 points is found: a segment holds half of the weak positives, or is half made of them."""

    def found():
        segments, weak = _explored(random, columns, sensitivity, "plain", planted)
        return any(2 * (rows & weak).sum() >= min(rows.sum(), weak.sum()) > 0 for rows in segments)

    return np.mean([found() for _ in range(runs)])


def main(runs):
    random = np.random.default_rng(SEED)
    for columns in (4, 20):
        for sampling in ("plain", "subjects", "weights"):
            rate = false_alarm_rate(random, runs, columns, 0.8, sampling)
            print(f"| No weak segment, {columns} columns, {sampling} | {rate:.1%} |")
        for rate in (0.9, 0.8, 0.7):
            for planted in ("a range", "two categories", "a range in a category"):
                found = power(random, runs, columns, rate, planted)
                print(f"| Sensitivity {rate} to {rate - 0.2:.1f} in {planted}, {columns} columns | {found:.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
