"""The last 12 outcomes of an action in a context, packed into one number, and tables that read it.

The code plus one is a 1 followed by a bit for each chance, oldest first; a set bit is a hit.
These counts are exact, so reasons quote them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

DEPTH = 12
_FADE = 0.75  # an outcome's weight in `LATELY`, against that of the next

_packed = np.arange(1, 2 << DEPTH, dtype=np.uint16)
CHANCES = np.frexp(_packed)[1] - 1


def _hits(fade: float) -> NDArray[Any]:
    return np.asarray(sum((_packed >> age & 1) * (age < CHANCES) * fade**age for age in range(DEPTH)))


HITS = _hits(1)

# The hit rate, with most weight on the last few chances.
LATELY = (_hits(_FADE) / ((1 - _FADE**CHANCES) / (1 - _FADE) + 0.5)).astype(np.float32)

# The code after one more chance. Add one for a hit.
AFTER_MISS = np.where(CHANCES == DEPTH, _packed * 2 % (1 << DEPTH) + (1 << DEPTH), _packed * 2) - 1
