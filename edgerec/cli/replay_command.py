import sys
from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand


@subcommand("replay")
@options.history
@options.model_file
@options.top_k
@options.timezone
@options.all_changes
@options.dialects
@options.permissions
@click.option("--since", metavar="TIME", help="Print only the lists from this date or time on.")
def command(
    history: Path,
    model: Path | None,
    top_k: int,
    timezone: str | None,
    all_changes: bool,
    since: str | None,
    bases: dict[str, list[str]],
    mapping: Path | None,
    allow: tuple[str, ...],
    never: tuple[str, ...],
) -> None:
    """Print each list that the daemon would have published."""
    import msgspec

    from edgerec.daemon.feed import due_times
    from edgerec.home.home import Home
    from edgerec.importers.history import load_history
    from edgerec.recommend.model_file import ModelFile
    from edgerec.recommend.recommender import Recommender
    from edgerec.recommend.trust import Permissions

    recommender = Recommender(ModelFile.open(model), top_k, Permissions(allow, never))
    loaded = load_history(history, timezone, bases=bases, mapping=mapping)
    loaded.require_events()
    start = 0.0 if since is None else options.moment(since, loaded.zone)
    home, stdout = Home(loaded.zone, all_changes=all_changes), sys.stdout.buffer
    for now in due_times(home, loaded.events):
        if now >= start:
            stdout.write(msgspec.json.encode(recommender.recommend(home, now)) + b"\n")
    stdout.flush()
