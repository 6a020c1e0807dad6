"""The simulated studies whose intervals `benchmarks.coverage` checks, with the ranges that their settings come from.

In every scenario, `positives` is the expected size of the smallest class or group.
"""

from . import binary, clinical, multiclass, outcomes

SCENARIOS = (*binary.SCENARIOS, *multiclass.SCENARIOS, *clinical.SCENARIOS, *outcomes.SCENARIOS)
