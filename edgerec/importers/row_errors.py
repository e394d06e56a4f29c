"""Where in a file something is wrong."""


class BadLine(Exception):
    def __init__(self, line: int, cause: object) -> None:
        super().__init__(f"line {line}: {cause}")


class BadRow(Exception):
    """Only the file's reader knows the row's line."""

    def __init__(self, index: int, cause: object) -> None:
        super().__init__(cause)
        self.index = index
