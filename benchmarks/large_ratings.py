"""S-FMSM's peak memory on 70,000 users and 20,000 items, through the command line.

python -m benchmarks.large_ratings [RECORDS]
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

USERS, ITEMS = 70_000, 20_000


def main(records=2_000_000):
    rng, records = np.random.default_rng(0), int(records)
    popularity = 1 / (np.arange(ITEMS) + 1000)
    users, items = np.arange(records) % USERS, rng.choice(ITEMS, records, p=popularity / popularity.sum())
    rows = np.stack((users, items, np.full(records, 5), rng.integers(10**9, size=records)), 1)
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, "u.data"), time.perf_counter()
        np.savetxt(path, rows, "%d", "\t")
        options = ("--model", "sfmsm", "--seeds", "1", "--set", "epochs=2", "--json")
        output = subprocess.check_output(
            [sys.executable, "-m", "edgerec", "benchmark", "ratings", path, *options]
        )
    document, peak = json.loads(output), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    sizes = ", ".join(f"{document[key]:,} {key}" for key in ("users", "items", "records"))
    print(f"{sizes}: peak {peak:.2f} GiB, {time.perf_counter() - start:.0f} s with two epochs")


if __name__ == "__main__":
    main(*sys.argv[1:])
