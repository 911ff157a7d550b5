"""`python -m leiju`."""

import sys

from leiju.cli import main

sys.exit(main())
