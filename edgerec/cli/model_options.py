"""The options with which `train` and `benchmark` change a model's settings."""

from collections.abc import Iterable

import click


def read_settings(assignments: Iterable[str]) -> dict[str, str]:
    """The values of `--set NAME=VALUE`, as text. The model's recipe checks them."""
    settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise click.BadParameter(f"{assignment!r} is not NAME=VALUE", param_hint="--set")
        settings[key.strip().replace("-", "_")] = value.strip()
    return settings
