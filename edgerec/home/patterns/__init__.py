"""Routines, steady habits and usual states, which are found once a day in the last five weeks of changes."""
