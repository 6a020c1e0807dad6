"""Runs the inputs of some seeds, and notes what went wrong."""

import signal
import tempfile
import traceback
import warnings
from contextlib import chdir
from pathlib import Path
from random import Random

import reportgen

from . import documents, files, reports, syntax

SECONDS = 10
# Each target, and how many of every so many seeds it gets.
SHARES = {
    reports.whole_report: 3,
    reports.comparison: 1,
    reports.command_line: 1,
    reports.reading: 7,
    files.any_format: 6,
    files.counts: 3,
    syntax.gate: 2,
    syntax.number_or_day: 1,
    syntax.query_or_address: 1,
    documents.audit_file: 2,
    documents.study_file: 1,
    documents.stored_report: 1,
}
TARGETS = [target for target, share in SHARES.items() for _ in range(share)]


class Hang(BaseException):
    """Not a `TimeoutError`, which is an `OSError` and so would be reported as an unreadable file."""


def _hang(*_):
    raise Hang(f"no answer in {SECONDS} seconds")


def target_of(seed):
    return TARGETS[seed % len(TARGETS)]


def attempt(seed):
    """In the current folder. Returns whether the input was accepted."""
    signal.signal(signal.SIGPROF, _hang)
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        with warnings.catch_warnings(action="error"):
            target_of(seed)(Random(seed))
    except reportgen.InputError as error:
        assert error.note.key != "faulty-wording" and str(error)
        return False
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return True


def outcome_of(seed):
    """Whether the input was accepted, and any fault as its place and its message."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        try:
            return attempt(seed), None
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in a Rust library is no `Exception`
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if {"reportgen", "fuzz"} & set(Path(frame.filename).parts[-4:])]
            last = next(frame for frame in reversed(ours) if frame.name != _hang.__name__)
            return False, (f"{Path(last.filename).name}:{last.lineno} {type(error).__name__}", str(error)[:150])


def faults_in(seeds):
    return {seed: fault for seed in seeds if (fault := outcome_of(seed)[1])}
