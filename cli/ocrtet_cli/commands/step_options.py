"""`--x-NAME VALUE`: options for users' steps, whose names cannot be declared to click."""

from __future__ import annotations

import os
import re

import click

from ocrtet_cli.commands.help import GroupedHelp

_FLAG = re.compile(r"--x[-_]([^=]+)(?:=(.*))?", re.DOTALL)
_VARIABLE = "OCRTET_X_"
ALL_VALUES = "ocrtet.values"
"""The key in `ctx.meta` for all the values of each repeated flag. click keeps only the last."""


class WithStepOptions(GroupedHelp):
    """Takes these flags out before click parses, and passes `step_options={"x_NAME": VALUE}`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        found = {
            f"x_{name.removeprefix(_VARIABLE).lower()}": value
            for name, value in os.environ.items()
            if name.startswith(_VARIABLE)
        }
        flags = [flag for flag in self.params if isinstance(flag, click.Option)]
        take_values = {name for flag in flags if not flag.is_flag for name in flag.opts}
        others, words = [], iter(args)
        values: dict[str, list[str]] = ctx.meta.setdefault(ALL_VALUES, {})
        for word in words:
            if match := _FLAG.fullmatch(word):
                value = next(words, None) if match[2] is None else match[2]
                if value is None:
                    raise click.UsageError(f"Option {word!r} requires an argument.", ctx)
                found[f"x_{match[1].replace('-', '_')}"] = value
            elif word == "--":
                others += [word, *words]
            else:  # keep a flag with its value, which may itself look like --x-NAME
                following = next(words, None) if word in take_values else None
                others += [word] if following is None else [word, following]
                name, _, value = word.partition("=")
                values.setdefault(name, []).append(following or value)
        rest = super().parse_args(ctx, others)
        ctx.params["step_options"] = found
        return rest
