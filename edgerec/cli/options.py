"""Options that several commands share."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec

from edgerec.errors import EdgerecError

PATH = click.Path(path_type=Path)

history = click.argument("history", type=PATH)
timezone = click.option(
    "--timezone",
    metavar="ZONE",
    help="The home's, such as Europe/Berlin. Default: the journal's, else the system's.",
)
all_changes = click.option(
    "--all-changes", is_flag=True, help="Take every change of a control as a person's action."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
seed = click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="For everything random.")
top_k = click.option("--top-k", type=click.IntRange(1, 100), default=5, help="Entries in a list.")
model_file = click.option("--model", type=PATH, help="A file from `edgerec export`. Default: the starter.")
state_dir = click.option(
    "--state-dir",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Where the journal is kept.",
)
out = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The file to write."
)


def check_out(path: Path, *inputs: Path) -> None:
    """Fail before the work, not after it."""
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise EdgerecError(f"cannot write {path}: {path.parent} is not a writable folder")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise EdgerecError(f"{path} is an input, and would be overwritten; choose another --out")


def broker(*, required: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds the connection options, and passes them on as one `broker`."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--broker", "url", metavar="URL", required=required, help="mqtt://HOST:PORT, or mqtts:// for TLS."
        )
        @click.option("--username", help="For the broker.")
        @click.option("--password", help="For the broker. EDGEREC_PASSWORD keeps it out of the process list.")
        @click.option("--ca-file", type=PATH, help="Trust this PEM certificate instead of the system's.")
        @click.option("--insecure", is_flag=True, help="Do not verify the broker's certificate.")
        @functools.wraps(function)
        def with_broker(
            url: str | None,
            username: str | None,
            password: str | None,
            ca_file: Path | None,
            insecure: bool,
            **others: Any,
        ) -> None:
            from firmware_bridge.broker import Broker

            found = None
            if url is not None:
                found = Broker.from_url(
                    url, username=username, password=password, ca_file=ca_file, verify=not insecure
                )
            function(broker=found, **others)

        return with_broker

    return decorate


def print_json(document: object) -> None:
    click.echo(msgspec.json.encode(document))
