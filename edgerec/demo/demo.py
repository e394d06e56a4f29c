"""Simulate, train, export, serve, and show each action beside the list that came before it."""

import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC
from pathlib import Path
from zoneinfo import ZoneInfo

import click
import torch
from msgspec.structs import replace

from edgerec.daemon.serving import serve
from edgerec.daemon.setup import Setup
from edgerec.demo.client import DemoClient
from edgerec.demo.embedded_broker import embedded_broker
from edgerec.evaluation.timeline import Timeline
from edgerec.home.change import LEAD, Change
from edgerec.home.clock import DAY
from edgerec.home.tracker import HomeTracker
from edgerec.home.wording import action_label
from edgerec.importers.history import History
from edgerec.journal.store import Journal
from edgerec.recommend.lists import Recommendation
from edgerec.simulation.simulate import FAMILY, MONDAY, simulate
from edgerec.training.exporting import export_checkpoint
from edgerec.training.trainer import train
from firmware_bridge.broker import Broker
from firmware_bridge.connection import Connection
from firmware_bridge.event import Event
from firmware_bridge.router import DIALECTS

PAST_DAYS, FURTHER_DAYS = 28, 14


def run_demo(broker: Broker | None, *, seed: int, actions: int, pause: float) -> None:
    torch.set_num_threads(1)  # on a busy machine, further threads make so small a model ten times slower
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = broker or stack.enter_context(embedded_broker())
        client = DemoClient(stack.enter_context(Connection(broker, ["edgerec/#"])))
        client.join()

        events = simulate(seed, PAST_DAYS + FURTHER_DAYS, FAMILY)
        past = [event for event in events if event.time < MONDAY + (PAST_DAYS + 0.25) * DAY]
        click.echo(
            f"1. Simulated {PAST_DAYS} days of a home with {FAMILY.residents} residents: {len(past)} events"
        )
        click.echo("2. Training")
        trained = train("habit", [Timeline(History("the simulated home", past, ZoneInfo("UTC")))], seed)
        click.echo("3. Exporting")
        click.echo(export_checkpoint(trained.checkpoint, folder / "model.onnx"))
        with Journal(folder, create=True) as journal:
            journal.merge(past)

        click.echo(f"4. Serving {client.topics.recommendations} at {broker}, as the next day goes by")
        stop = threading.Event()
        # On a real broker it must neither read the home's devices nor show up in Home Assistant.
        setup = Setup(
            broker,
            folder,
            folder / "model.onnx",
            timezone="UTC",
            clock="events",
            topics=client.topics,
            bases=dict.fromkeys(DIALECTS, ()),
            discovery=None,
            keep_session=False,
        )
        stack.callback(client.clear_retained)
        pool = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(stop.set)
        daemon = pool.submit(serve, setup, stop)
        client.wait_online()
        ranks = _play(client, past, events[len(past) :], actions, pause)
        stop.set()
        daemon.result()
    first, listed = ranks.count(1), sum(map(bool, ranks))
    click.echo(
        f"\nHit rate on {len(ranks)} actions: {first / len(ranks):.0%} were first on the list, "
        f"{listed / len(ranks):.0%} were among its five"
    )


def _play(
    client: DemoClient, past: list[Event], future: list[Event], actions: int, pause: float
) -> list[int]:
    """Each action's rank on the list before it; 0 if it was not there."""
    home = HomeTracker(UTC)
    for event in past:
        home.step(event)
    click.echo(f"\n{'time':8}  {'the resident did':32}  rank  the list before it")
    ranks = []
    for number, event in enumerate(future):
        change = home.step(event)
        client.send(replace(event, id=f"demo-{number}"), wait=change is not None)
        if change and change.target:
            ranks.append(_show(change, client.shown_at(change.time - LEAD)))
            if len(ranks) == actions:
                break
            time.sleep(pause)
    return ranks


def _show(change: Change, entries: list[Recommendation]) -> int:
    action = change.state.action
    rank = next((i for i, entry in enumerate(entries, 1) if entry.id == action.id), 0)
    mark = click.style(f"{rank or '-':^4}", fg="green" if rank == 1 else "yellow" if rank else "red")
    clock = time.strftime("%H:%M:%S", time.gmtime(change.time))
    shown = ", ".join(f"{entry.label} {entry.probability:.0%}" for entry in entries[:3])
    click.echo(f"{clock}  {action_label(action, None):32}  {mark}  {shown}")
    return rank
