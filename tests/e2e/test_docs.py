"""The manual's commands run, its options exist, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import click
import pytest

from edgerec.cli import main
from tests.support.brokers import Client, wait_for
from tests.support.helpers import ROOT, daily, ok, run, write_csv

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [words for words in lines if words[:1] in (["edgerec"], ["mosquitto_pub"])]


def options_of(command):
    parts = command.commands.values() if isinstance(command, click.Group) else ()
    own = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return own.union(*map(options_of, parts))


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@every_page
def test_options_exist(page):
    for program, name, *words in commands(page):
        if program == "edgerec":
            assert {word for word in words if word.startswith("--")} <= options_of(
                main.get_command(None, name)
            )


def test_the_reference_names_every_command_and_option_of_the_daemon():
    text = (ROOT / "docs" / "commands.md").read_text()
    assert all(f"`{name}" in text for name in main.list_commands(None))
    assert [option for option in options_of(main.get_command(None, "serve")) if option not in text] == []


def test_every_option_for_users_is_in_the_manual():
    named = {
        option for page in ROOT.glob("docs/*.md") for option in re.findall(r"--[\w-]+", page.read_text())
    }
    names = set(main.list_commands(None)) - {"app"}  # which only the Supervisor starts
    options = {option for name in names for option in options_of(main.get_command(None, name))}
    assert {option for option in options - named if option.startswith("--")} == {"--discovery"}  # the default


def test_the_references_options_file_is_accepted(tmp_path):
    (text,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "commands.md").read_text(), re.DOTALL)
    (tmp_path / "options.toml").write_text(text)
    history = write_csv(tmp_path / "home.csv", daily(2, "light.hall"))
    ok("import", history, "--config", tmp_path / "options.toml", env={"HOME": str(tmp_path)})
    assert (tmp_path / tomllib.loads(text)["state-dir"].removeprefix("~/") / "journal.sqlite").exists()


@pytest.mark.parametrize(
    "page", ["README.md", "docs/zigbee2mqtt.md", "docs/operating.md", "docs/training.md"]
)
def test_commands_run(page, port, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    ok("import", write_csv(tmp_path / "home.csv", daily(15, "light.bedroom")), "--state-dir", "edgerec-state")
    ran = 0
    for program, *words in commands(ROOT / page):
        words = [word.replace("localhost:1883", f"127.0.0.1:{port}") for word in words]
        words = [word.replace("0.0.0.0:8099", "127.0.0.1:0") for word in words]
        ran += 1
        if program == "mosquitto_pub":
            if shutil.which(program):
                subprocess.run([program, "-h", "127.0.0.1", "-p", str(port), *words], check=True)
        elif words[0] in ("serve", "watch"):
            keep_running(words, port, tmp_path / "output")
        else:
            result = run(*words)
            assert result.exit_code == 0, result.output
    assert ran


def keep_running(words, port, output):
    command = [sys.executable, "-m", "edgerec", *words]
    with (
        Client(port) as client,
        output.open("w") as stream,
        subprocess.Popen(command, stdout=stream) as process,
    ):
        try:
            wait_for(lambda: client.status == "online" or "Watching" in output.read_text())
        finally:
            process.terminate()


@pytest.mark.parametrize(
    "example",
    re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL),
    ids=lambda example: example.splitlines()[-1][:30],
)
def test_the_python_examples_run(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "home.csv", daily(15, "light.hall"))
    exec(example, {})
    assert re.search("Turn on Hall|starter", capsys.readouterr().out)
