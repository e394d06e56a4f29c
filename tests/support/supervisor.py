"""A stand-in for Home Assistant's Supervisor: its two proxies, and the few API calls that reach it.

It is modelled on the Supervisor's `api/ingress.py`, `api/proxy.py`, `api/middleware/security.py` and
`discovery/__init__.py`. Home Assistant's own `hassio` integration talks to it, so the sidebar panel, ingress
sessions, discovery and the Supervisor's user are the real ones.
"""

import asyncio
import dataclasses
import re
import secrets
import subprocess
import threading
import uuid
from contextlib import suppress

import aiohttp
import yaml
from aiohttp import web

from tests.support.helpers import ROOT
from tests.support.real_home_assistant import is_isolated

ADDRESS, APP_ADDRESS = "172.30.32.2", "172.30.33.1"
SLUG = "local_edgerec"
CONFIG = yaml.safe_load((ROOT / "config.yaml").read_text())
# What an app without `hassio_api` may call.
_OPEN_TO_APPS = re.compile(r"/addons/self/(?!security|update)[^/]+|/info|/discovery.*")
_NOT_FORWARDED = {"content-length", "content-encoding", "transfer-encoding"}
_IDENTITY = {"x-remote-user-id", "x-remote-user-name", "x-remote-user-display-name"}
# Fields that Home Assistant insists on in an app's description, and has no use for here.
_FLAGS = """auth_api docker_api full_access host_network host_pid signed hassio_api documentation
detached advanced icon logo update_available host_ipc host_uts host_dbus changelog stdin gpio usb uart
kernel_modules devicetree udev video audio auto_update system_managed"""
_LISTS = "dns machine privileged services devices"
_UNSET = """long_description homeassistant url schema network_description webui audio_input audio_output
system_managed_config_entry"""


@dataclasses.dataclass
class Supervisor:
    """Use it in a `with`. `core_socket` is where Home Assistant listens for it."""

    core_socket: str
    app_token: str = dataclasses.field(default_factory=secrets.token_hex)
    core_token: str = dataclasses.field(default_factory=secrets.token_hex)
    ingress_token: str = dataclasses.field(default_factory=secrets.token_urlsafe)
    settings: dict = dataclasses.field(default_factory=lambda: {"ingress_panel": False, "watchdog": False})
    sessions: dict = dataclasses.field(default_factory=dict)  # each one's user
    discovered: dict | None = None

    @property
    def core_environment(self):
        return {
            "SUPERVISOR": ADDRESS,
            "SETUP_PORT": "8123",  # it would take port 80, which the Supervisor has here
            "SUPERVISOR_TOKEN": self.core_token,
            "SUPERVISOR_CORE_API_SOCKET": self.core_socket,
        }

    @property
    def ingress_path(self):
        return f"/api/hassio_ingress/{self.ingress_token}/"

    def __enter__(self):
        assert is_isolated(), "the Supervisor's addresses must be added to a namespace's loopback only"
        for address in (ADDRESS, APP_ADDRESS):
            subprocess.run(["ip", "address", "replace", f"{address}/32", "dev", "lo"], check=True)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._wait(self._start())
        return self

    def __exit__(self, *_):
        for work in (self._runner.cleanup, self._to_core.close, self._to_app.close):
            self._wait(work())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def show_panel(self):
        """Home Assistant would ask for panels by itself, with much else that this does not answer."""
        self._wait(self._push(f"panel/{SLUG}"))

    def _wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    async def _start(self):
        plain = {"cookie_jar": aiohttp.DummyCookieJar(), "timeout": aiohttp.ClientTimeout()}
        self._to_core = aiohttp.ClientSession(connector=aiohttp.UnixConnector(self.core_socket), **plain)
        self._to_app = aiohttp.ClientSession(connector=aiohttp.TCPConnector(local_addr=(ADDRESS, 0)), **plain)
        app = web.Application()
        app.router.add_get("/core/websocket", self._core_websocket)
        app.router.add_route("*", "/core/api/{path:.*}", self._core_api)
        app.router.add_route("*", f"/ingress/{self.ingress_token}/{{path:.*}}", self._ingress)
        app.router.add_route("*", "/{path:.*}", self._api)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, ADDRESS, 80, reuse_address=True).start()

    async def _ingress(self, request):
        session = request.cookies.get("ingress_session")
        if session not in self.sessions:
            raise web.HTTPUnauthorized
        headers = {k: v for k, v in request.headers.items() if k.lower() not in _NOT_FORWARDED | _IDENTITY}
        if self.sessions[session]:
            headers["X-Remote-User-Id"] = self.sessions[session]
        body = request.content if request.method == "POST" and CONFIG["ingress_stream"] else None
        url = f"http://{APP_ADDRESS}:8099/{request.match_info['path']}"
        return await _forward(request, self._to_app, url, headers, body)

    async def _core_api(self, request):
        if _token(request) != self.app_token or not CONFIG["homeassistant_api"]:
            raise web.HTTPUnauthorized
        url, headers = f"http://core/api/{request.match_info['path']}", {"Content-Type": request.content_type}
        return await _forward(request, self._to_core, url, headers, await request.read())

    async def _core_websocket(self, request):
        """It signs the app in by itself, and passes the rest on as the Supervisor's user."""
        try:
            core = await self._to_core.ws_connect("http://core/api/websocket", max_msg_size=64 << 20)
            greeting = await core.receive_json()
        except (aiohttp.ClientError, TypeError):
            raise web.HTTPBadGateway from None
        app = web.WebSocketResponse(heartbeat=30)
        async with core:
            await app.prepare(request)
            await app.send_json({**greeting, "type": "auth_required"})
            if (await app.receive_json()).get("access_token") != self.app_token:
                await app.send_json({"type": "auth_invalid", "message": "Invalid access"})
                return app
            await app.send_json(greeting)
            await asyncio.gather(_relay(core, app), _relay(app, core))
        return app

    async def _api(self, request):
        token, path = _token(request), request.path
        if token != self.core_token and not (token == self.app_token and _OPEN_TO_APPS.fullmatch(path)):
            raise web.HTTPForbidden
        body = await request.json() if request.can_read_body else {}
        match request.method, path.replace("/self/", f"/{SLUG}/").strip("/").split("/"):
            case "GET", ["addons", _, "info"]:
                data = self._description()
            case "POST", ["addons", _, "options"]:
                self.settings |= body
                data = await self._push(f"panel/{SLUG}") if "ingress_panel" in body else {}
            case "POST", ["discovery"] if body["service"] in CONFIG["discovery"]:
                before = self.discovered or {"uuid": uuid.uuid4().hex, "addon": SLUG}
                self.discovered = before | body
                data = await self._push(f"discovery/{before['uuid']}") if self.discovered != before else {}
            case "GET", ["discovery"]:
                data = {"discovery": [self.discovered] if self.discovered else []}
            case "GET", ["discovery", _]:
                data = self.discovered
            case "GET", ["ingress", "panels"]:
                panel = {
                    "title": CONFIG["name"],
                    "icon": CONFIG["panel_icon"],
                    "admin": CONFIG["panel_admin"],
                }
                data = {"panels": {SLUG: panel | {"enable": self.settings["ingress_panel"]}}}
            case "POST", ["ingress", "session"]:
                data = {"session": secrets.token_hex()}
                self.sessions[data["session"]] = body.get("user_id")
            case "POST", ["ingress", "validate_session"] if body["session"] in self.sessions:
                data = {}
            case _:
                return web.json_response({"result": "error", "message": "Not in the stand-in"}, status=400)
        return web.json_response({"result": "ok", "data": data})

    async def _push(self, path):
        with suppress(aiohttp.ClientError):
            async with self._to_core.post(f"http://core/api/hassio_push/{path}", json={}):
                pass
        return {}

    def _description(self):
        return {
            **dict.fromkeys(_FLAGS.split(), False),
            **{name: [] for name in _LISTS.split()},
            **dict.fromkeys(_UNSET.split()),
            **{
                key: CONFIG[key] for key in ("name", "description", "version", "arch", "discovery", "options")
            },
            **dict.fromkeys(("ingress", "homeassistant_api", "available", "build", "protected"), True),
            **{"apparmor": "default", "hassio_role": "default", "stage": "stable", "startup": "application"},
            **{"boot": "auto", "boot_config": "auto", "log_format": "plain", "state": "started", "rating": 7},
            **{"slug": SLUG, "repository": "local", "version_latest": CONFIG["version"], "translations": {}},
            **{"hostname": APP_ADDRESS, "ip_address": APP_ADDRESS, "network": CONFIG["ports"]},
            **{
                "ingress_entry": self.ingress_path[:-1],
                "ingress_url": self.ingress_path,
                "ingress_port": 8099,
            },
            **self.settings,
        }


def _token(request):
    return request.headers.get("Authorization", "").rpartition(" ")[2]


async def _forward(request, session, url, headers, body):
    try:
        async with session.request(
            request.method,
            url,
            headers=headers,
            params=request.query,
            data=body,
            allow_redirects=False,
            skip_auto_headers=["Content-Type"],
        ) as answer:
            kept = {k: v for k, v in answer.headers.items() if k.lower() not in _NOT_FORWARDED}
            if answer.content_length is not None or answer.status in (204, 304):
                return web.Response(status=answer.status, headers=kept, body=await answer.read())
            response = web.StreamResponse(status=answer.status, headers=kept)
            await response.prepare(request)
            with suppress(aiohttp.ClientError, ConnectionError):
                async for part in answer.content.iter_any():
                    await response.write(part)
            return response
    except aiohttp.ClientError:
        raise web.HTTPBadGateway from None


async def _relay(source, target):
    with suppress(ConnectionError):
        async for message in source:
            if message.type is aiohttp.WSMsgType.TEXT:
                await target.send_str(message.data)
    await target.close()
