"""The live protocol: models and baselines are scored on the lists that a person could have seen."""
