"""`python -m fdkeras` is the `fdkeras` command."""

import sys

from fdkeras.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
