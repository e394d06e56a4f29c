"""Who did what in a scripted run of a real Home Assistant, as each source of that run shows it.

python -m benchmarks.attribution FOLDER
"""

import sys
import tempfile
from pathlib import Path

from tests.support.capture_score import score, sources

if __name__ == "__main__":
    capture = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as temporary:
        for source, file in sources(capture, Path(temporary)):
            found = score(capture, file)
            print(
                f"{source}: {len(found.steps) - len(found.wrong)} of {len(found.steps)} steps are one action"
            )
            print(f"  other steps: {found.wrong}\n  automations as people: {found.automations_as_people}")
            print(f"  in restarts: {found.in_restarts}\n  further actions, by step: {found.others}")
