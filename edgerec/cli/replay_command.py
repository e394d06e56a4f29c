import sys
from pathlib import Path

import click
import msgspec

from edgerec.cli import options
from edgerec.cli.settings import subcommand
from firmware_bridge.times import read_time


@subcommand("replay")
@options.history
@options.model_file
@options.top_k
@options.timezone
@options.all_changes
@click.option("--since", metavar="TIME", help="Print only the lists from this date or time on.")
def command(
    history: Path, model: Path | None, top_k: int, timezone: str | None, all_changes: bool, since: str | None
) -> None:
    """Print each list that the daemon would have published."""
    from edgerec.history.history import load_history
    from edgerec.home.home import Home
    from edgerec.hub.feed import due_times
    from edgerec.hub.model_file import ModelFile
    from edgerec.hub.recommender import Recommender

    recommender = Recommender(ModelFile.open(model), top_k)
    loaded = load_history(history, timezone)
    loaded.require_events()
    start = 0.0
    if since is not None:
        start = read_time(f"{since}T00:00" if len(since) == 10 and "-" in since else since, loaded.zone)
    home, stdout = Home(loaded.zone, all_changes=all_changes), sys.stdout.buffer
    for now in due_times(home, loaded.events):
        if now >= start:
            stdout.write(msgspec.json.encode(recommender.recommend(home, now)) + b"\n")
    stdout.flush()
