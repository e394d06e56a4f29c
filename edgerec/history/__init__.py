"""Stored events: the journal and the file importers."""
