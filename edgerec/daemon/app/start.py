"""Turns what the Supervisor gives an app into the daemon's setup, and runs it."""

import os
import pwd
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from edgerec.daemon.app.registration import register
from edgerec.daemon.app.supervisor import SupervisorApi, SupervisorError
from edgerec.daemon.serving import serve
from edgerec.daemon.setup import HomeAssistantLogin, Setup, WebSetup
from edgerec.daemon.web.links import USUAL_PORT
from edgerec.errors import ArgumentError

SUPERVISOR_ADDRESS = "172.30.32.2"  # fixed, on the network that it shares with the apps
_ACCOUNT = "edgerec"  # which the Dockerfile makes


class AppOptions(msgspec.Struct):
    """The app's Configuration tab, as `schema` in config.yaml describes it."""

    bot_users: list[str] = []
    keep_days: Annotated[int, msgspec.Meta(ge=1, le=36_500)] | None = None


def run_app(data: Path, supervisor: SupervisorApi, stop: threading.Event) -> None:
    """Run until `stop` is set. `data` is the folder that the Supervisor keeps and backs up."""
    options, state_dir = _read_options(data / "options.json"), data / "state"
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    _give_up_root(state_dir)
    setup = Setup(
        broker=None,
        state_dir=state_dir,
        home_assistant=HomeAssistantLogin(f"http://{supervisor.host}/core", supervisor.token),
        bot_users=options.bot_users,
        keep_days=options.keep_days,
        web=WebSetup("0.0.0.0", USUAL_PORT, _outside_url(supervisor), ingress_address=SUPERVISOR_ADDRESS),
    )
    arguments = (supervisor, state_dir, USUAL_PORT, stop)
    threading.Thread(target=register, args=arguments, name="registration", daemon=True).start()
    serve(setup, stop)


def _read_options(path: Path) -> AppOptions:
    try:
        return msgspec.json.decode(path.read_bytes(), type=AppOptions)
    except FileNotFoundError:
        return AppOptions()
    except msgspec.DecodeError as error:
        raise ArgumentError(f"the app's options are wrong: {error}") from None


def _give_up_root(state_dir: Path) -> None:
    """The Supervisor starts an app as root, and a restore may leave its files to root."""
    try:
        account = pwd.getpwnam(_ACCOUNT)
    except KeyError:
        return  # outside the image
    if os.geteuid() != 0:
        return
    for path in (state_dir, *state_dir.rglob("*")):
        os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)


def _outside_url(supervisor: SupervisorApi) -> str | None:
    """Where tablets reach the page, if an owner has opened the app's port."""
    with suppress(SupervisorError):
        if port := (supervisor.call("/addons/self/info").get("network") or {}).get(f"{USUAL_PORT}/tcp"):
            return f"http://{supervisor.call('/info').get('hostname') or 'homeassistant'}.local:{port}/"
    return None
