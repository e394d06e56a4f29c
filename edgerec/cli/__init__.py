"""The `edgerec` command. Each subcommand is a module, imported when it is called."""

import gc
import importlib
import os
from typing import Any

import click

from edgerec import __version__
from edgerec.cli.settings import config_option
from edgerec.errors import EdgerecError, needing_train_extra
from firmware_bridge.errors import BridgeError

# Home's matrices are small. numpy's further threads would only spin, and starve torch's.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_SUFFIX = "_command.py"
_COMMANDS = sorted(name.removesuffix(_SUFFIX) for name in os.listdir(__path__[0]) if name.endswith(_SUFFIX))  # noqa: PTH208


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"edgerec.cli.{cmd_name}_command").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with needing_train_extra():
                return super().invoke(ctx)
        except (EdgerecError, BridgeError) as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when, say, `head` has read enough
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
@config_option()
def main() -> None:
    """Tells a smart home what its residents will want to do next."""
    import logging

    gc.set_threshold(50_000)  # histories are many small objects without cycles
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    for package in ("edgerec", "firmware_bridge"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)
