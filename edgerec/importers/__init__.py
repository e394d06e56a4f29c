"""Reads histories from files, one module for each format."""
