"""Usage: python -m benchmarks.fuzz [INPUTS] [FIRST_SEED] [PROCESSES]"""

import faulthandler
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import zip_longest

from .harness import SECONDS, outcome_of, target_of

DEFAULTS = (100_000, 0, None)
BLOCK = 2000


def watched(seed):
    """No signal handler runs while a native library hangs, so the process ends instead."""
    faulthandler.dump_traceback_later(12 * SECONDS, exit=True)
    return outcome_of(seed)


def outcomes_of(seeds, processes):
    """A process that dies takes its pool with it. The seeds still to come then start again in a single process."""
    while seeds:
        try:
            with ProcessPoolExecutor(processes) as pool:
                for seed, outcome in zip(seeds, pool.map(watched, seeds)):
                    yield seed, outcome
                    seeds = seeds[1:]
        except BrokenProcessPool:
            if processes == 1:
                yield seeds[0], (False, ("the process died", ""))
                seeds = seeds[1:]
            processes = 1


def main(inputs, first, processes):
    tried, accepted, faults = Counter(), Counter(), defaultdict(list)
    seeds = range(first, first + inputs)
    for start in range(0, inputs, BLOCK):
        for seed, (is_accepted, fault) in outcomes_of(seeds[start : start + BLOCK], processes):
            tried[target_of(seed).__name__] += 1
            accepted[target_of(seed).__name__] += is_accepted
            if fault:
                faults[fault[0]].append(f"seed {seed}: {fault[1]}")
    for name, times in tried.items():
        print(f"{name}: {times:,} inputs, {accepted[name]:,} accepted")
    for place, found in faults.items():
        print(f"{len(found):5} × {place}, {found[0]}")
    print(f"{inputs:,} inputs, {sum(map(len, faults.values())):,} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*(int(given) if given else usual for given, usual in zip_longest(sys.argv[1:], DEFAULTS))))
