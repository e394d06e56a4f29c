"""Decides whether a change is a person's action, an automation's, part of another action, or only context."""
