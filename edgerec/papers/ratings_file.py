"""Reads who rated what and when: MovieLens's `u.data`, `ratings.dat` and `ratings.csv`, or an Amazon CSV."""

import csv
import re
from array import array
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.papers.errors import DatasetError

MAX_BYTES = 256 << 20
_TITLE_LINES = 50
_SEPARATORS = "\t;,| "
_HEADINGS = ("user|reviewer|customer", "item|movie|product|(parent.?)?asin", "(unix.*)?(time|date)")
_NUMBER = re.compile(r"-?\d{1,18}(\.\d+)?(e\+?\d\d?)?")


class Ratings(NamedTuple):
    """Users and items are numbered in the order of their names, so the order of the rows does not matter."""

    users: NDArray[np.int64]
    items: NDArray[np.int64]
    times: NDArray[np.int64]
    user_names: NDArray[Any]  # by number
    item_names: NDArray[Any]


class _Layout(NamedTuple):
    separator: str
    cells: int
    columns: tuple[int, ...]  # of the user, the item and the time
    header: list[str] | None


def read_ratings(path: Path) -> Ratings:
    if path.stat().st_size > MAX_BYTES:
        raise DatasetError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a ratings file")
    users: dict[str, int] = {}
    items: dict[str, int] = {}
    numbers = array("q")
    try:
        with path.open(encoding="utf-8-sig") as stream:
            for user, item, time in _records(line.replace("::", "\t").lower() for line in stream):
                numbers.extend((users.setdefault(user, len(users)), items.setdefault(item, len(items)), time))
    except UnicodeDecodeError:
        raise DatasetError(f"{path} is not UTF-8 text; unpack it, or save it as UTF-8") from None
    except (ValueError, csv.Error) as error:
        raise DatasetError(f"{path}: {error}") from None
    user_of, item_of, times = np.array(numbers, np.int64).reshape(-1, 3).T
    (user_names, user_places), (item_names, item_places) = (
        np.unique(np.array(list(names), object), return_inverse=True) for names in (users, items)
    )
    return Ratings(user_places[user_of], item_places[item_of], times, user_names, item_names)


def _records(lines: Iterator[str]) -> Iterator[tuple[str, str, int]]:
    head = list(islice(lines, _TITLE_LINES))
    start, layout = _find_layout(head)
    reader = csv.reader(chain(head[start:], lines), delimiter=layout.separator, skipinitialspace=True)
    for row in reader:
        cells = _trimmed(row)
        if not cells or cells == layout.header:  # joined files repeat the header
            continue
        line = f"line {start + reader.line_num}"
        if not max(layout.columns) < len(cells) <= layout.cells:
            raise ValueError(f"{line} has {len(cells)} cells, not {layout.cells}")
        user, item, text = (cells[column] for column in layout.columns)
        if not user or not item:
            raise ValueError(f"{line} has no {'item' if user else 'user'}")
        if (time := _seconds(text)) is None:
            raise ValueError(f"{line}: the time {text!r} is neither Unix seconds in full nor ISO 8601")
        yield user, item, time


def _find_layout(head: list[str]) -> tuple[int, _Layout]:
    for number, line in enumerate(head):
        for separator in _SEPARATORS:
            cells = _trimmed(next(csv.reader([line[:4096]], delimiter=separator, skipinitialspace=True), []))
            named = [[i for i, cell in enumerate(cells) if re.match(word, cell)] for word in _HEADINGS]
            if all(named) and (separator != " " or len(cells) <= 4):
                return number, _Layout(separator, len(cells), tuple(found[0] for found in named), cells)
            # Any title of four words has four cells between spaces, so there the rating must be a number too.
            if len(cells) == 4 and cells[3][0].isdigit() and (separator != " " or cells[2][:1].isdigit()):
                return number, _Layout(separator, 4, (0, 1, 3), None)
    raise ValueError("found neither rows of user, item, rating and timestamp, nor a header that names them")


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _seconds(text: str) -> int | None:
    if len(text) < 19 and text.isdecimal():
        return int(text)
    if _NUMBER.fullmatch(plain := text.replace(",", ".")):
        number = Decimal(plain)
        rounded = int(number.as_tuple().exponent) > 0  # as a spreadsheet's 8.8E+08
        return None if rounded or abs(number) >= 10**18 else int(number)
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
