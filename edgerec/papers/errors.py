"""The error for a benchmark's data."""

from edgerec.errors import EdgerecError


class DatasetError(EdgerecError):
    """A benchmark's data that cannot be read or used."""
