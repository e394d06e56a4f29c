"""Options that several commands share."""

import functools
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from edgerec.errors import EdgerecError

if TYPE_CHECKING:
    from datetime import tzinfo

    from firmware_bridge.broker import Broker

_Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """No shell expands the ~ of a path in an options file or a variable."""
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111


PATH = _Path(path_type=Path)
FILE = _Path(dir_okay=False, path_type=Path)
FOLDER = _Path(file_okay=False, path_type=Path)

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
model_file = click.option(
    "--model", type=PATH, help="An .onnx file from `edgerec train`. Default: the starter."
)
state_dir = click.option("--state-dir", type=FOLDER, required=True, help="Where the journal is kept.")
optional_state_dir = click.option("--state-dir", type=PATH, help="The daemon's.")
bot_users = click.option(
    "--bot-user",
    "bot_users",
    metavar="ID",
    multiple=True,
    help="A Home Assistant user that is a program, such as Node-RED. `inspect` lists the ids. Repeatable.",
)


def _topic(_ctx: click.Context, _parameter: click.Parameter, value: str) -> str:
    if not value.strip("/") or set(value) & set("+#\0"):
        raise click.BadParameter("it must be a topic without + or #")
    return value.strip("/")


discovery_prefix = click.option(
    "--discovery-prefix",
    default="homeassistant",
    callback=_topic,
    help="Home Assistant's, for edgerec's entities.",
)
client_id = click.option("--client-id", help="At the broker. Default: one kept in the state folder.")
out = click.option("--out", type=FILE, required=True, help="The file to write.")


class BrokerOptions(NamedTuple):
    """The connection options, as they were given."""

    url: str | None
    username: str | None
    password: str | None
    password_file: Path | None
    ca_file: Path | None
    insecure: bool

    def broker_at(self, url: str | None) -> "Broker | None":
        from firmware_bridge.broker import Broker

        if url is None:
            return None
        password = read_secret(self.password_file) if self.password_file else self.password
        return Broker.from_url(
            url, username=self.username, password=password, ca_file=self.ca_file, verify=not self.insecure
        )


def broker_options(*, required: bool) -> _Decorator:
    """Adds the connection options, and passes them on as one `BrokerOptions`, named `connection`."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--broker", "url", metavar="URL", required=required, help="mqtt://HOST:PORT, or mqtts:// for TLS."
        )
        @click.option("--username", help="For the broker.")
        @click.option("--password", help="Best given as EDGEREC_PASSWORD: a command line is no secret.")
        @click.option("--password-file", type=PATH, help="A file that holds the broker's password.")
        @click.option("--ca-file", type=PATH, help="Trust this PEM certificate instead of the system's.")
        @click.option("--insecure", is_flag=True, help="Do not verify the broker's certificate.")
        @functools.wraps(function)
        def with_connection(**given: Any) -> None:
            connection = BrokerOptions(*(given.pop(name) for name in BrokerOptions._fields))
            function(connection=connection, **given)

        return with_connection

    return decorate


def broker(*, required: bool) -> _Decorator:
    """Adds the connection options, and passes them on as one `broker`."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @broker_options(required=required)
        @functools.wraps(function)
        def with_broker(connection: BrokerOptions, **others: Any) -> None:
            function(broker=connection.broker_at(connection.url), **others)

        return with_broker

    return decorate


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text("utf-8-sig").strip("\r\n")
    except UnicodeDecodeError:
        raise EdgerecError(f"{path} is not UTF-8 text") from None
    if not secret:
        raise EdgerecError(f"{path} is empty")
    return secret


def _bases(_ctx: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    bases: dict[str, list[str]] = {}
    for value in values:
        dialect, equals, topic = value.partition("=")
        if not equals:
            raise click.BadParameter(f"{value!r} must look like zigbee2mqtt=my/base")
        bases.setdefault(dialect.strip().lower(), []).extend(filter(None, [topic.strip()]))
    return bases


def dialects(function: Callable[..., None]) -> Callable[..., None]:
    """Adds `bases` and `mapping`, which say how MQTT messages are read."""
    function = click.option("--mapping", type=PATH, help="A TOML file that maps further topics.")(function)
    return click.option(
        "--base-topic",
        "bases",
        metavar="DIALECT=TOPIC",
        multiple=True,
        callback=_bases,
        help="Where a dialect speaks, if not at its usual topic. No topic turns it off. Repeatable.",
    )(function)


def permissions(function: Callable[..., None]) -> Callable[..., None]:
    """Adds `allow` and `never`."""
    for name, text in (
        ("--never", "Do not suggest these devices."),
        (
            "--allow",
            "Trust these devices as harmless: list them, with their commands, whatever their class.",
        ),
    ):
        function = click.option(name, metavar="PATTERN", multiple=True, help=f"{text} Repeatable.")(function)
    return function


def home_assistant(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the WebSocket API's options, and passes them on as one `login`."""

    @click.option("--home-assistant", "address", metavar="URL", help="Follow it, as http://HOST:8123.")
    @click.option("--token-file", type=PATH, help="Holds its access token. Or set EDGEREC_TOKEN.")
    @click.option(
        "--home-assistant-ca-file", "authority", type=PATH, help="Trust this PEM certificate for it."
    )
    @functools.wraps(function)
    def with_login(
        address: str | None, token_file: Path | None, authority: Path | None, **others: Any
    ) -> None:
        from edgerec.daemon.setup import HomeAssistantLogin

        login = None
        if address is not None:
            token = read_secret(token_file) if token_file else os.environ.get("EDGEREC_TOKEN")
            if not token:
                raise EdgerecError("--home-assistant needs a token: give --token-file, or set EDGEREC_TOKEN")
            login = HomeAssistantLogin(address, token, authority)
        function(login=login, **others)

    return with_login


def read_settings(assignments: Iterable[str]) -> dict[str, str]:
    """The values of `--set NAME=VALUE`, as text. The model's recipe checks them."""
    settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise click.BadParameter(f"{assignment!r} is not NAME=VALUE", param_hint="--set")
        settings[key.strip().replace("-", "_")] = value.strip()
    return settings


def moment(text: str, zone: "tzinfo", *, end_of_day: bool = False) -> float:
    """A time, or a date."""
    from firmware_bridge.times import read_time

    if len(text) == 10 and "-" in text:
        text += "T23:59:59.999999" if end_of_day else "T00:00"
    return read_time(text, zone)


def print_json(document: object) -> None:
    import msgspec

    click.echo(msgspec.json.encode(document))
