"""A watch-folder daemon that makes office scans searchable, and never loses one.

Read `model.py` and `pipeline.py` first. Three questions each have one place that answers them:

- Where is a file deleted? See `disk/durable.py`.
- What happens on a retry? See `jobs/retry.py`.
- Who may read this file? See `disk/access.py`.
"""

import os

__version__ = "0.2.0"

# For the garbage collector of our own processes. At its default they start more slowly.
OBJECTS_BETWEEN_COLLECTIONS = 20_000

# These libraries read their settings when they load, so this has to come before any of them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OMP_THREAD_LIMIT"] = "1"  # one worker a core, one thread a worker
os.environ["OPENBLAS_NUM_THREADS"] = "1"
