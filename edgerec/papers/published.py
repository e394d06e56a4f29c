"""The figures that the papers print, and which data each is of."""

from pathlib import Path

_SMARTSENSE = {  # HR@1, HR@5 and mAP@5 on US, SP and FR
    "pop": ((0.1886, 0.7493, 0.3737), (0.4973, 0.8426, 0.6455), (0.4949, 0.7955, 0.6114)),
    "fmc": ((0.4581, 0.8811, 0.6270), (0.4102, 0.8226, 0.6015), (0.4427, 0.9161, 0.6477)),
    "transrec": ((0.3351, 0.8405, 0.5426), (0.3819, 0.9085, 0.6209), (0.4255, 0.9247, 0.6393)),
    "caser": ((0.5535, 0.9429, 0.7177), (0.7906, 0.9591, 0.8616), (0.7706, 0.9073, 0.8295)),
    "sasrec": ((0.5657, 0.9420, 0.7228), (0.7929, 0.9682, 0.8630), (0.7740, 0.9377, 0.8389)),
    "bert4rec": ((0.5630, 0.9502, 0.7254), (0.7887, 0.9691, 0.8662), (0.7776, 0.9460, 0.8507)),
    "carnn": ((0.4860, 0.8718, 0.6459), (0.6748, 0.8324, 0.7350), (0.5141, 0.6814, 0.5767)),
    "siar": ((0.5718, 0.9453, 0.7288), (0.7913, 0.9607, 0.8628), (0.7706, 0.9119, 0.8311)),
    "smartsense": ((0.6247, 0.9495, 0.7639), (0.8101, 0.9623, 0.8756), (0.7944, 0.9379, 0.8578)),
}
_US_ABLATIONS = {"act": 0.5802, "seq": 0.6194, "reg": 0.6189, "all": 0.5752}
_MOVIELENS = {  # precision, recall, F1, NDCG and 1-call, at 20
    "pop": (0.0153, 0.1197, 0.0247, 0.0619, 0.2174),
    "bpr": (0.0282, 0.1974, 0.0452, 0.1032, 0.3132),
    "fism": (0.0275, 0.1832, 0.0439, 0.0985, 0.2930),
    "fpmc": (0.0273, 0.2292, 0.0452, 0.1147, 0.3574),
    "fossil": (0.0277, 0.2299, 0.0458, 0.1153, 0.3627),
    "sfmsm": (0.0286, 0.2322, 0.0471, 0.1220, 0.3669),
}
_SFMSM = {
    "MovieLens 1M": 0.0895,
    "Amazon Office": 0.0175,
    "Amazon Auto": 0.0211,
    "Amazon Video": 0.0398,
    "Amazon Cell": 0.0265,
}
_RATES = ("hr@1", "hr@5", "map@5")
_AT_20 = ("precision@20", "recall@20", "f1@20", "ndcg@20", "1-call@20")

# By source, model and metric.
FIGURES: dict[str, dict[str, dict[str, float]]] = {
    **{
        country: {model: dict(zip(_RATES, rows[i], strict=True)) for model, rows in _SMARTSENSE.items()}
        for i, country in enumerate(("US", "SP", "FR"))
    },
    "Korea": {"smartsense": dict(zip(_RATES, (0.6515, 0.9454, 0.7760), strict=True))},
    "MovieLens 100K": {model: dict(zip(_AT_20, row, strict=True)) for model, row in _MOVIELENS.items()},
    **{source: {"sfmsm": {"ndcg@20": ndcg}} for source, ndcg in _SFMSM.items()},
}
FIGURES["US"] |= {f"smartsense-{part}": {"hr@1": rate} for part, rate in _US_ABLATIONS.items()}

_BY_SIZES: dict[tuple[int, ...], str] = {
    (47516, 6789, 13577): "US",
    (10965, 1567, 3133): "SP",
    (3095, 443, 885): "FR",
    (943, 1349): "MovieLens 100K",
    (6040, 3416): "MovieLens 1M",
}
_BY_FILE_NAME = {
    "office_products": "Amazon Office",
    "automotive": "Amazon Auto",
    "video_games": "Amazon Video",
    "cell_phones": "Amazon Cell",
}


def smartsense_source(folder: Path, sizes: tuple[int, ...]) -> str | None:
    return _BY_SIZES.get(sizes, "Korea" if folder.resolve().name.lower() in ("kr", "korea") else None)


def ratings_source(path: Path, shape: tuple[int, int]) -> str | None:
    named = next((source for word, source in _BY_FILE_NAME.items() if word in path.name.lower()), None)
    return _BY_SIZES.get(shape, named)
