"""Mistakes in the command line itself, in the project's own wording, since click's is English alone."""

from difflib import get_close_matches
from itertools import pairwise

import click

from ..errors import InputError
from ..notes import Note
from .lines import speak

_LANGUAGE_OPTION = "--lang"


class WordedCommand(click.Command):
    # They are refused below, where they are still known apart from click's message.
    allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if code := _language_in(args):
            speak(code)
        try:
            extra = super().parse_args(ctx, args)
            if not extra:
                return extra
            error = InputError("usage.extra", arguments=extra)
        except (click.NoSuchOption, click.BadOptionUsage, click.BadParameter) as mistake:
            error = self._worded(mistake)
        raise error.advise(Note("usage.help", {"command": ctx.command_path}))

    def _worded(self, mistake: click.NoSuchOption | click.BadOptionUsage | click.BadParameter) -> InputError:
        if isinstance(mistake, click.NoSuchOption):
            key = "usage.misspelt-option" if mistake.possibilities else "usage.no-option"
            return InputError(key, option=mistake.option_name, nearest=mistake.possibilities)
        if isinstance(mistake, click.BadOptionUsage):
            flags = [name for each in self.params if getattr(each, "is_flag", False) for name in each.opts]
            key = "usage.takes-no-value" if mistake.option_name in flags else "usage.needs-value"
            return InputError(key, option=mistake.option_name)
        assert mistake.param
        if isinstance(mistake, click.MissingParameter):
            return InputError("usage.missing", argument=mistake.param.human_readable_name.removesuffix("..."))
        kind = Note("kind.whole" if mistake.param.type is click.INT else "kind.number")
        return InputError("usage.wrong-kind", option=mistake.param.opts[0], kind=kind)


class WordedGroup(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in self.commands or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        if code := _language_in(args):
            speak(code)
        nearest = get_close_matches(args[0], self.commands)
        error = InputError("usage.misspelt-command" if nearest else "usage.no-command", name=args[0], nearest=nearest)
        raise error.advise(Note("usage.help", {"command": ctx.command_path}))


def _language_in(args: list[str]) -> str | None:
    """Read by hand, since it is needed when the line cannot be parsed."""
    words = [word for argument in args for word in argument.split("=", 1)]
    return next((code for option, code in pairwise(words) if option == _LANGUAGE_OPTION), None)
