"""Events as JSON Lines."""

from collections.abc import Iterable, Iterator

from edgerec.history.rows import BadLine, Row
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.native import decode_fields


def read_jsonl(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, decode_fields(line.encode())
            except MalformedEvent as error:
                raise BadLine(number, error) from None
