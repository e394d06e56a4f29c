"""The two papers: their data, their protocols and their published figures."""
