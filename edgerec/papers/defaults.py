"""The settings that validation data chose for each protocol, where they differ from a model's own recipe."""

Defaults = dict[str, dict[str, object]]

SMARTSENSE: Defaults = {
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
LARGE = 10_000  # windows. From this size up, as for US and SP, the settings below apply too
SMARTSENSE_LARGE: Defaults = {"smartsense": {"spread": 0.25, "position_spread": 0.14, "patience": 5}}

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
