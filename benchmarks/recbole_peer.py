"""RecBole's side of `training_speed`. Runs in RecBole's venv, in a folder that holds `records.npz`."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.data.interaction import Interaction
from recbole.utils import get_model, get_trainer, init_seed

NAMES = {"fossil": "FOSSIL", "fpmc": "FPMC", "sasrec": "SASRec", "bert4rec": "BERT4Rec", "caser": "Caser"}


def configure(name, settings):
    pairwise, width = name in ("fossil", "fpmc"), settings["width"]
    options = {
        "data_path": ".",
        "load_col": {"inter": ["user_id", "item_id", "timestamp"]},
        "eval_args": {"split": {"LS": "test_only"}, "order": "TO", "group_by": "user", "mode": "full"},
        # Its Fossil sums over this many items, 50 by default; edgerec's sums over all of a user's.
        "MAX_ITEM_LIST_LENGTH": 50 if name == "fossil" else 9,
        "loss_type": "BPR" if pairwise else "CE",
        "train_neg_sample_args": {"distribution": "uniform", "sample_num": 1} if pairwise else None,
        "train_batch_size": settings["batch"],
        "learning_rate": settings["learning_rate"],
        "embedding_size": width,
        "hidden_size": width,
        "inner_size": 4 * width,
        "hidden_dropout_prob": settings.get("dropout"),
        "dropout_prob": settings.get("dropout"),
        "attn_dropout_prob": 0.0,  # edgerec has none
        "use_gpu": False,
        "show_progress": False,
    }
    return Config(NAMES[name], "records", config_dict=options)


def main(name, settings, user_count, item_count):
    torch.set_num_threads(1)
    settings, records = json.loads(settings), np.load("records.npz")
    histories = {}
    for user, item in zip(records["users"].tolist(), records["items"].tolist(), strict=True):
        histories.setdefault(user, []).append(item)
    # RecBole holds out each user's last record, so that one is written twice.
    rows = [f"{u}\t{i}\t{t}" for u, items in histories.items() for t, i in enumerate([*items, items[-1]])]
    Path("records").mkdir()
    Path("records/records.inter").write_text(
        "\n".join(["user_id:token\titem_id:token\ttimestamp:float", *rows])
    )

    sys.argv = sys.argv[:1]  # it reads options from there
    config = configure(name, settings)
    init_seed(0, True)
    dataset = create_dataset(config)
    train, *_ = data_preparation(config, dataset)
    model = get_model(config["model"])(config, train.dataset)
    trainer = get_trainer(config["MODEL_TYPE"], config["model"])(config, model)
    wall, cpu = time.perf_counter(), time.process_time()
    for epoch in range(settings["epochs"]):
        trainer._train_epoch(train, epoch)
    timing = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    Path("timing.json").write_text(
        json.dumps({"examples": settings["epochs"] * len(train.dataset), **timing})
    )

    length = config["MAX_ITEM_LIST_LENGTH"]
    latest = [dataset.token2id("item_id", list(map(str, items[-length:]))) for items in histories.values()]
    batch = {
        "user_id": torch.tensor(dataset.token2id("user_id", list(map(str, histories)))),
        "item_id_list": torch.tensor(np.array([np.pad(items, (0, length - len(items))) for items in latest])),
        "item_length": torch.tensor(list(map(len, latest))),
    }
    scores = np.full((int(user_count), int(item_count)), -1e9, np.float32)
    items = dataset.field2id_token["item_id"][1:].astype(int)
    with torch.no_grad():
        scores[np.ix_(list(histories), items)] = (
            model.eval().full_sort_predict(Interaction(batch))[:, 1:].numpy()
        )
    np.save("scores.npy", scores)


if __name__ == "__main__":
    main(*sys.argv[1:])
