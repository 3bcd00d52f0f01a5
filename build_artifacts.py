"""Train the lab's models, or run a study. See `python build_artifacts.py --help`."""

import sys

from caliblab.training.command import main

if __name__ == "__main__":
    sys.exit(main())
