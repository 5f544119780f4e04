"""Imported before the numerical libraries, which size their thread pools when they load.

Cores go to worker processes instead, which keeps results the same on any number of cores.
"""

import os

for _variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ[_variable] = "1"
