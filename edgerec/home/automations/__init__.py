"""Infers automations from their exact timing, where no source says who made a change."""
