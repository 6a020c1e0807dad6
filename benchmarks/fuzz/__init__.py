"""Generated, degenerate input for every parser and for the whole pipeline. Each input follows from its seed.

An input passes if, within ten seconds of processor time, it raises `InputError` or gives finite numbers inside their
intervals. Files stay in a scratch folder, and queries and addresses are only parsed.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
