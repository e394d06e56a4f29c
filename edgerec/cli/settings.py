"""Options from EDGEREC_* variables and from one TOML file. The command line wins, then the variables."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

_KEY = "edgerec.config"
# These look after a daemon, so its settings are theirs too.
_LIKE_SERVE = ("doctor", "watch", "clear", "history", "device", "invite")


def _scopes(name: str) -> tuple[str, ...]:
    return (name, "serve") if name in _LIKE_SERVE else (name,)


def _long_name(option: click.Parameter) -> str:
    return option.opts[0].lstrip("-").replace("-", "_")


def _options(command: click.Command) -> dict[str, click.Option]:
    if isinstance(command, click.Group):
        return {key: option for part in command.commands.values() for key, option in _options(part).items()}
    return {_long_name(p): p for p in command.params if isinstance(p, click.Option) and p.expose_value}


def _read(ctx: click.Context, _parameter: click.Parameter, path: Path | None) -> None:
    if path is not None:
        import tomllib

        try:
            ctx.meta[_KEY] = (path, tomllib.loads(path.read_text("utf-8-sig")))
        except (ValueError, RecursionError) as error:
            raise click.ClickException(f"{path}: {error}") from None
    if ctx.parent is not None and _KEY in ctx.meta:
        ctx.default_map = _defaults(ctx, *ctx.meta[_KEY])


def _defaults(ctx: click.Context, path: Path, document: dict[str, Any]) -> dict[str, Any]:
    """Keys at the top apply to every command that has them; a table applies to the command of its name."""
    root = ctx.find_root()
    assert isinstance(root.command, click.Group)
    commands = {name: root.command.get_command(root, name) for name in root.command.list_commands(root)}
    known = {name: _options(command) for name, command in commands.items() if command}
    mine, defaults = _options(ctx.command), {}
    scopes = _scopes(root.invoked_subcommand or "")
    tables = {name: table for name, table in document.items() if name in known and isinstance(table, dict)}
    ordered = sorted(tables.items(), key=lambda item: item[0] == scopes[0])  # its own table has the last word
    for scope, table in [(None, {k: v for k, v in document.items() if k not in tables}), *ordered]:
        for key, value in table.items():
            name = key.replace("-", "_")
            if not any(name in options for command, options in known.items() if scope in (None, command)):
                raise click.ClickException(f"{path}: {key!r} is not an option of {scope or 'any command'}")
            if name in mine and scope in (None, *scopes):
                # As text, a value gets the same checks as on the command line.
                values = [str(item) for item in value] if isinstance(value, list) else [str(value)]
                if len(values) != 1 and not mine[name].multiple:
                    raise click.ClickException(f"{path}: {key!r} takes one value")
                defaults[str(mine[name].name)] = values if mine[name].multiple else values[0]
    return defaults


def config_option() -> Callable[[Any], Any]:
    return click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        envvar="EDGEREC_CONFIG",
        is_eager=True,
        expose_value=False,
        callback=_read,
        help="A TOML file of options.",
    )


def subcommand(name: str, group: str | None = None) -> Callable[[Callable[..., None]], click.Command]:
    def decorate(function: Callable[..., None]) -> click.Command:
        command: click.Command = config_option()(click.command(name)(function))
        for key, option in _options(command).items():
            option.envvar = [
                *(f"EDGEREC_{scope}_{key}".upper() for scope in _scopes(group or name)),
                f"EDGEREC_{key}".upper(),
            ]
        return command

    return decorate
