"""Run the peers' tests that reach leiju. Further arguments go to pytest; `--record` runs all, and lists those anew."""

import os
import sys

import pytest

from compat.names import SUITES

OPTIONS = "-p", "compat.plugin", "-p", "no:cacheprovider", "-c", os.devnull, "-q", "--disable-warnings"

sys.exit(pytest.main([*OPTIONS, *sys.argv[1:], "--pyargs", *SUITES]))
