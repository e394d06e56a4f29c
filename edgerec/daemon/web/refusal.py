"""How a request is turned down."""


class Refusal(Exception):
    """Becomes a response with this HTTP status. `code` is for programs, and `message` for residents."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code, self.message = status, code, message
