"""What the daemon's loop asks of a transport. A transport may be a source, an outlet, or both."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from edgerec.daemon.statistics import Statistics
from edgerec.recommend.commands import Publication
from edgerec.recommend.lists import Recommendations, TakenAction


class Wait(NamedTuple):
    """The loop sleeps until one of these descriptors is ready, or for so many seconds."""

    readable: Sequence[int] = ()
    writable: Sequence[int] = ()
    seconds: float = float("inf")


class Source(Protocol):
    """Brings events to the pipeline. Every method runs on the loop's thread, and none may block."""

    @property
    def started(self) -> bool:
        """Whether it has delivered what it kept while the daemon was away, or has failed to.

        A later source is not read before that, and the home's time stands still.
        """

    @property
    def troubles(self) -> Sequence[str]:
        """What is wrong with it now, in words."""

    def wait(self) -> Wait: ...

    def read(self, now: float) -> None:
        """Pass whatever has arrived to the pipeline."""

    def do_chores(self) -> None:
        """Called about twice a second."""


class DeviceLink(Source, Protocol):
    """A source that also carries commands to its devices, as a broker does."""

    def send(self, command: Publication) -> bool:
        """For a person's press. False if it could not be sent."""


class Outlet(Protocol):
    """Shows the daemon's results to somebody. What it cannot deliver at once, it drops."""

    @property
    def needs_greeting(self) -> bool:
        """Whether its audience is new, as after a reconnection, and has seen nothing yet."""

    def greet(self, listed: Recommendations | None, now: float) -> None:
        """Show the present list. There is none yet on the events' clock before the first event."""

    def show_list(self, listed: Recommendations, now: float) -> None: ...

    def show_actions(self, actions: Sequence[TakenAction]) -> None: ...

    def show_statistics(self, statistics: Statistics) -> None: ...
