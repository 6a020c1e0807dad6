"""The coverage tables of docs/validation.md. Usage: python -m benchmarks.coverage_tables RESULTS.csv"""

import sys

import numpy as np
import pandas as pd

from reportgen.stats.metrics import METRICS, RATIO

TARGET = 0.92
# Widths are compared in samples of this many positives, where the textbook interval covers this often.
LARGE_SAMPLE, TEXTBOOK_COVERS = 500, 0.93
# These scenarios have one row each; the others have a row for each metric.
WHOLE_SCENARIOS = {
    "subjects": "Every metric, repeated subjects",
    "weights": "Every metric, sampling weights",
    "differences": "Differences between models",
    "classes": "Multiclass averages, kappa, MCC",
    "class_models": "Multiclass reports and their differences",
    "ratios": "Relative sensitivity and specificity",
}
QUALIFIERS = {"class_scores": ", multiclass", "outcomes": ", outcomes"}


def family_of(scenario, metric):
    """The row of the table that a figure counts towards."""
    if scenario == "labels":
        if getattr(METRICS[metric], "fraction", None):
            return "Proportions"
        return "Likelihood and odds ratios" if METRICS[metric].limits == RATIO else "Other 2×2 metrics"
    if scenario == "readers":
        return "Differences over readers" if metric.endswith("difference") else "Means over readers"
    if scenario == "centres":
        return "Prediction for a new centre" if metric.endswith("prediction") else "Means over centres"
    return WHOLE_SCENARIOS.get(scenario) or f"`{metric}`{QUALIFIERS.get(scenario, '')}"


def print_tables(path):
    results = pd.read_csv(path)
    results["family"] = [family_of(*pair) for pair in zip(results.scenario, results.metric)]
    comparable = (results.positives >= LARGE_SAMPLE) & (results.textbook_coverage >= TEXTBOOK_COVERS)
    results["widening"] = (results.width / results.textbook_width).where(comparable)
    print(f"| Interval | Figures | Under {TARGET} | Lowest | Mean | Textbook lowest | Textbook mean | Width |")
    print("|---|" + "--:|" * 7)
    for family, own in results.groupby("family", sort=False):
        _print_row(family, own)
    _print_row("All", results)
    print("\n| Scenario | Metric | Setting | Coverage |\n|---|---|---|--:|")
    for row in results[results.coverage < TARGET].sort_values(["scenario", "coverage"]).itertuples():
        print(f"| {row.scenario} | `{row.metric}` | {row.setting} | {row.coverage:.3f} |")


def _print_row(name, results):
    ours, textbook = results.coverage, results.textbook_coverage
    figures = ours.min(), ours.mean(), textbook.min(), textbook.mean(), results.widening.max()
    cells = " | ".join("–" if np.isnan(figure) else f"{figure:.3f}" for figure in figures)
    print(f"| {name} | {len(ours):,} | {(ours < TARGET).sum()} | {cells} |")


if __name__ == "__main__":
    print_tables(sys.argv[1])
