"""The whole product on a simulated home."""
