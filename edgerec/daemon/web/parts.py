"""What the handlers of the web app are given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edgerec.daemon.model_watch import UPLOADED_MODEL
from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.setup import Setup
from edgerec.daemon.web.access import Access, KeyGate
from edgerec.daemon.web.boards import Boards
from edgerec.daemon.web.bridge import LoopBridge
from edgerec.daemon.web.home_assistant_link import HomeAssistantLink
from edgerec.daemon.web.jobs import JobRunner
from edgerec.daemon.web.streams import Streams
from edgerec.journal.store import Journal
from edgerec.recommend.commands import Publication


@dataclass(frozen=True)
class Parts:
    """The last four belong to the loop's thread. Use them only inside `bridge.ask`."""

    setup: Setup
    url: str  # of the page, as residents reach it
    hub_id: str
    access: Access
    key_gate: KeyGate
    bridge: LoopBridge
    streams: Streams
    jobs: JobRunner
    home_assistant: HomeAssistantLink | None
    pipeline: Pipeline
    journal: Journal
    boards: Boards
    publish: Callable[[Publication], bool] | None

    @property
    def model_path(self) -> Path | None:
        """None for the starter."""
        uploaded = self.setup.state_dir / UPLOADED_MODEL
        return self.setup.model or (uploaded if uploaded.exists() else None)
