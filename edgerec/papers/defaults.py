"""The settings that validation data chose for each protocol, where they differ from a model's own recipe."""

SMARTSENSE: dict[str, dict[str, object]] = {
    # A test target lies inside other training windows, so no item of a window may serve as a label.
    "bert4rec": {"cloze": 0},
}

_FACTORISED = {
    "batch": 4096,
    "most_steps": 100,
    "negatives": 1,
    "learning_rate": 0.01,
    "epochs": 200,
    "patience": 30,
    "alpha": 0.01,
    "average": 3,
}
RATINGS: dict[str, dict[str, object]] = {
    "bpr": {**_FACTORISED},
    "fism": {**_FACTORISED, "negatives": 3},
    "fmc": {**_FACTORISED},
    "fpmc": {**_FACTORISED},
    "transrec": {**_FACTORISED},
    "fossil": {**_FACTORISED},
    "sfmsm": {**_FACTORISED},
}
