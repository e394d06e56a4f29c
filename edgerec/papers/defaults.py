"""The settings that validation data chose for each protocol, where they differ from a model's own recipe."""

Defaults = dict[str, dict[str, object]]

_SMARTSENSE: Defaults = {
    "pointer": {
        "members": 4,
        "shifted": 0.9,
        "learning_rate": 3e-3,
        "l2": 3e-6,
        "average": 1.5,
        "patience": 3,
    },
    # A test target lies inside other training windows, so no item of a window may serve as a label.
    "bert4rec": {"cloze": 0},
}
# Further settings for logs of at least so many windows. FR has 4,423, SP 15,665 and US 67,882.
_SMARTSENSE_FROM_SIZE: dict[int, Defaults] = {
    10_000: {"smartsense": {"spread": 0.25, "position_spread": 0.14, "patience": 5}},
    50_000: {"pointer": {"blanked": 0.1, "dropout": 0.0}},
}

# A step of FISM, Fossil or S-FMSM passes over all records, so `most_steps` gives large files larger batches.
_FACTORISED = {"batch": 4096, "most_steps": 100, "negatives": 1, "epochs": 200, "patience": 20, "average": 4}
RATINGS: Defaults = {
    "bpr": {**_FACTORISED, "learning_rate": 0.01, "alpha": 0.01},
    "fmc": {**_FACTORISED, "learning_rate": 0.01, "alpha": 0.01},
    "fpmc": {**_FACTORISED, "learning_rate": 0.01, "alpha": 0.01},
    "transrec": {**_FACTORISED, "learning_rate": 0.01, "alpha": 0.01},
    "sasrec": {"spread": 0.02},
    "fism": {**_FACTORISED, "negatives": 3, "alpha": 0.001},
    "fossil": {**_FACTORISED, "alpha": 0.001, "order": 3},
    "sfmsm": {**_FACTORISED, "alpha": 0.001, "order": 3, "mix": 1.0},
}


def for_smartsense(windows: int) -> Defaults:
    """The settings for SmartThings logs of this size."""
    chosen = dict(_SMARTSENSE)
    for fewest, further in _SMARTSENSE_FROM_SIZE.items():
        if windows >= fewest:
            chosen |= {name: chosen.get(name, {}) | settings for name, settings in further.items()}
    return chosen
