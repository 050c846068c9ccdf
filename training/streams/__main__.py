"""Prints a split's streams in the format that `tiebreak evaluate` reads: `python -m training.streams test`."""

import json
import sys

from training.streams import stream_rows

for row in stream_rows(sys.argv[1]):
    print(json.dumps(row))
