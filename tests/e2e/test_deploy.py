"""What can be checked of deploy/ without a running systemd or Docker."""

import os
import re
import shutil
import socket
import subprocess
import sys
from collections import defaultdict

import psutil
import pytest

from edgerec.daemon.web.keys import Grant, KeyStore
from edgerec.demo.embedded_broker import free_port
from tests.support.helpers import ROOT, ok
from tests.support.web_hub import Web

UNIT = ROOT / "deploy" / "edgerec.service"
# The unit denies these, and so does the test: OpenBLAS's hint on memory, SQLite's when it runs as root,
# and a child process's lowering of its priority.
DOES_WITHOUT = {"mbind", "fchown", "setpriority"}


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True, check=True)


def settings():
    found = defaultdict(list)
    for key, value in re.findall(r"^(\w+)=(.*)$", UNIT.read_text(), re.M):
        found[key].append(value)
    return found


def system_calls(names):
    calls = set()
    for name in names:
        if name.startswith("@"):
            members = [line.strip() for line in analyze("syscall-filter", name).stdout.splitlines()[1:]]
            calls |= system_calls(member for member in members if member and not member.startswith("#"))
        else:
            calls.add(name)
    return calls


def test_every_line_of_the_example_is_an_option(home_csv, tmp_path):
    example = (ROOT / "deploy" / "edgerec.toml").read_text()
    options = tmp_path / "edgerec.toml"
    options.write_text(re.sub(r"^# (?=[a-z-]+ = )", "", example, flags=re.M))
    assert "token-file" in options.read_text()
    assert ok("inspect", home_csv, "--config", options)


@needs("systemd-analyze")
def test_systemd_accepts_the_unit_and_rates_it_well(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/edgerec/bin/edgerec", sys.executable))
    assert UNIT.name not in analyze("verify", unit).stderr
    analyze("security", "--offline=true", "--threshold=15", unit)


@needs("systemd-analyze", "strace")
@pytest.mark.parametrize("with_web", [False, True])
def test_the_daemon_reports_to_systemd_and_keeps_within_the_unit(port, client, tmp_path, with_web):
    trace, state, address = tmp_path / "trace", tmp_path / "state", f"edgerec-test-{os.getpid()}"
    arguments = settings()["ExecStart"][0].replace("/etc/edgerec", str(ROOT / "deploy")).split()[1:]
    web_port = free_port()
    arguments += ["--web", f"127.0.0.1:{web_port}"] * with_web
    environment = {
        **os.environ,
        **{"EDGEREC_BROKER": f"mqtt://localhost:{port}", "EDGEREC_STATE_DIR": str(state)},
        **{"NOTIFY_SOCKET": f"@{address}", "WATCHDOG_USEC": "1000000", "PYTHONDONTWRITEBYTECODE": "1"},
    }
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{address}")
        systemd.settimeout(60)
        refuse = f"--inject={','.join(DOES_WITHOUT)}:error=EPERM"
        command = ["strace", "-f", "-qq", refuse, "-o", trace, sys.executable, "-m", "edgerec", *arguments]
        with subprocess.Popen(command, env=environment) as tracer:
            try:
                assert b"READY=1" in systemd.recv(99)
                assert b"WATCHDOG=1" in systemd.recv(99)
                client.wait_status("online")
                client.ask("light.a", "on", "a")
                assert client.ask("light.a", "off", "b")["recommendations"]
                if with_web:  # a download takes a child process
                    owner = Web(web_port, KeyStore(state).create_key(Grant("Landlord", "owner")))
                    assert owner.get("/api/history").startswith(b"SQLite") and owner.get("/")
            finally:
                for child in psutil.Process(tracer.pid).children():
                    child.terminate()
    assert tracer.returncode == 0

    log = trace.read_text()
    allowed, denied = (system_calls(line.lstrip("~").split()) for line in settings()["SystemCallFilter"])
    assert set(re.findall(r"^\d+ +(\w+)\(", log, re.M)) - (allowed - denied) <= DOES_WITHOUT
    assert not re.findall(r"PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC", log)
    # The C library asks for AF_NETLINK to order a name's addresses, and does without.
    families = {*settings()["RestrictAddressFamilies"][0].split(), "AF_NETLINK"}
    assert set(re.findall(r"socket(?:pair)?\((\w+)", log)) <= families
    bound = set(re.findall(r"bind\(\d+, {sa_family=AF_INET6?, sin6?_port=htons\(([1-9]\d*)\)", log))
    assert bound == ({str(web_port)} if with_web else set())
    written = re.findall(r'openat\(AT_FDCWD, "([^"]+)", [\w|]*O_(?:WRONLY|RDWR)', log)
    assert written and all(
        path.startswith((str(state), "/dev/null", "/proc/self/oom_score_adj")) for path in written
    )
