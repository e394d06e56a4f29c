"""Failures that a user can mend. The command line prints them without a traceback."""


class EdgerecError(Exception):
    """A failure whose message is meant for the user."""


class HistoryError(EdgerecError):
    """A history that cannot be read."""


class TooLittleHistory(EdgerecError):
    """A history with too few actions for the job."""


class JournalError(EdgerecError):
    """A state folder that cannot be opened or written."""


class ModelError(EdgerecError):
    """A checkpoint or model file that cannot be used."""


class DamagedJournal(JournalError):
    """A journal whose file is corrupt."""
