"""`policyfold run` for spark-submit.

spark-submit --properties-file conf/spark-defaults.conf jobs/nightly.py INPUT --output OUT
"""

import sys

from policyfold.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
