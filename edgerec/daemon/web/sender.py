"""Sends a press's steps: through Home Assistant where it can, else over MQTT."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from edgerec.daemon.web.bridge import LoopBridge
from edgerec.daemon.web.home_assistant_link import HomeAssistantLink
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.steps import PlannedStep
from edgerec.recommend.commands import Publication
from firmware_bridge.homeassistant.api import Trouble
from firmware_bridge.homeassistant.caller import ReadOnly


class Sending(NamedTuple):
    """Steps that are on their way."""

    called: Sequence[PlannedStep]  # those that go through Home Assistant
    results: Future[list[Trouble | None]] | None  # of their calls
    unpublished: list[Refusal]  # a cause for each of the others that was not sent


class Sender:
    """`publish` sends a command over MQTT, and is only ever called on the loop's thread."""

    def __init__(
        self,
        bridge: LoopBridge,
        home_assistant: HomeAssistantLink | None,
        publish: Callable[[Publication], bool] | None,
    ) -> None:
        self._bridge, self._home_assistant, self._publish = bridge, home_assistant, publish

    def start(self, steps: Sequence[PlannedStep]) -> Sending:
        """On the loop's thread. It waits for nothing."""
        link = self._home_assistant
        called = [
            step for step in steps if link and step.calls and not (link.read_only and self._can_publish(step))
        ]
        calls = [call for step in called for call in step.calls]
        results = link.start_calls(calls) if link and calls else None
        return Sending(called, results, self._publish_all([step for step in steps if step not in called]))

    async def failures(self, sending: Sending) -> list[Refusal]:
        """On the web thread. A cause for each unsent step. What a read-only token may not do, MQTT may."""
        failures, refused = [], []
        results = iter(await asyncio.wrap_future(sending.results) if sending.results else ())
        for step in sending.called:
            trouble = next(filter(None, [next(results) for _ in step.calls]), None)
            if isinstance(trouble, ReadOnly) and self._can_publish(step):
                refused.append(step)
            elif isinstance(trouble, ReadOnly):
                failures.append(
                    Refusal(403, "read_only_token", "edgerec’s Home Assistant token is read-only.")
                )
            elif trouble:
                failures.append(Refusal(502, "not_sent", f"Not sent: {trouble}."))
        try:
            failures += await self._bridge.ask(lambda: self._publish_all(refused)) if refused else []
        except Refusal as refusal:
            failures += [refusal] * len(refused)
        return failures + sending.unpublished

    def _can_publish(self, step: PlannedStep) -> bool:
        return bool(self._publish and step.command)

    def _publish_all(self, steps: Sequence[PlannedStep]) -> list[Refusal]:
        unsent = [one for one in steps if not (self._publish and one.command and self._publish(one.command))]
        return [Refusal(502, "not_sent", "Not sent: the MQTT broker is away.") for _ in unsent]
