"""`make test` starts dozens of processes. This gives each the quick start of `glmcourse.cli`."""

import atexit
import gc
import sys

sys.modules["rfc3987_syntax"] = None
gc.set_threshold(100_000)
atexit.register(gc.freeze)
