"""A text file, read in blocks of whole lines."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from edgerec.importers.row_errors import BadLine
from edgerec.importers.spool import ByteSpool

BLOCK = 1 << 20  # bytes
LONGEST_LINE = 1 << 26  # a capture may start with a device list of 32 MiB, escaped


class TextFile:
    """Text that can be read from its start any number of times, also by two readers at once."""

    def __init__(self, chunks: Callable[[], Iterable[bytes]]) -> None:
        self._chunks = chunks

    @classmethod
    def of(cls, path: Path, stream: BinaryIO, head: bytes) -> "TextFile":
        """`head` has been read from `stream` already. A pipe can be read only once, so it is copied."""
        if path.is_file():
            return cls(partial(_chunks_of, path, path.stat().st_size))
        spool = ByteSpool()
        for block in _whole_lines(chain([head], iter(partial(stream.read, BLOCK), b""))):
            spool.append(block)
        return cls(lambda: map(spool.read, range(len(spool))))

    def blocks(self) -> Iterator[bytes]:
        blocks = _whole_lines(self._chunks())
        return chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)

    def raw_lines(self) -> Iterator[bytes]:
        """Without their ends, and whatever their encoding."""
        return chain.from_iterable(map(bytes.splitlines, self.blocks()))

    def lines(self) -> Iterator[str]:
        """With their ends. Raises `BadLine` for what is not UTF-8."""
        return chain.from_iterable(TextIOWrapper(BytesIO(block), "utf-8") for block in self.checked_blocks())

    def checked_blocks(self) -> Iterator[bytes]:
        """As `blocks`, but raises `BadLine` for what is not UTF-8."""
        for number, block in enumerate(self.blocks()):
            try:
                block.decode()
            except UnicodeDecodeError as error:
                before = chain(islice(self.blocks(), number), [block[: error.start]])
                line = 1 + sum(text.count(b"\n") for text in before)
                raise BadLine(line, "not UTF-8 text; save it as CSV or JSON Lines in UTF-8") from None
            yield block


def _chunks_of(path: Path, size: int) -> Iterator[bytes]:
    """No more than `size` bytes, since a file that is still being written must read the same each time."""
    with path.open("rb") as stream:
        while chunk := stream.read(min(BLOCK, size - stream.tell())):
            yield chunk


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest, lines = bytearray(), 1
    for chunk in chunks:
        # A return at the very end may be half of a line's end.
        if end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1:
            yield bytes(rest) + chunk[:end]
            rest, lines = bytearray(), lines + chunk.count(b"\n")
        rest += chunk[end:]
        if len(rest) > LONGEST_LINE:
            raise BadLine(lines, f"over the limit of {LONGEST_LINE >> 20} MiB for one line")
    yield bytes(rest)
