"""Failures that a user can mend."""

from edgerec.errors import EdgerecError


class DatasetError(EdgerecError):
    """A benchmark's data that cannot be read or used."""
