"""Where in a file something is wrong."""


class BadLine(Exception):
    """A line of a file that cannot be read, with its number and the cause."""

    def __init__(self, line: int, cause: object) -> None:
        super().__init__(f"line {line}: {cause}")


class BadRow(Exception):
    """A row that cannot be read, by its index. The file's reader turns it into a `BadLine`."""

    def __init__(self, index: int, cause: object) -> None:
        super().__init__(cause)
        self.index = index
