"""The layout of `--help`: examples first, then the options by topic."""

from collections.abc import Iterable

import click

from .topics import EXAMPLES, OTHER, TOPICS
from .usage import WordedCommand

# Longer names get a line of their own.
NAME_COLUMNS = 26


class TopicalCommand(WordedCommand):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_examples(EXAMPLES.get(self.name or "", ()), formatter)
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        rows = {option.name: row for option in options if (row := option.get_help_record(ctx))}
        sections = {topic: [rows.pop(name) for name in names if name in rows] for topic, names in TOPICS.items()}
        sections[OTHER] = list(rows.values())
        for topic, listed in sections.items():
            if listed:
                with formatter.section(topic):
                    formatter.write_dl(_aligned(listed), col_max=NAME_COLUMNS)


def write_examples(examples: Iterable[str], formatter: click.HelpFormatter) -> None:
    with formatter.section("Examples"):
        for example in examples:
            # Not wrapped, so that it can be copied.
            formatter.write(f"{' ' * formatter.current_indent}reportgen {example}\n")


def _aligned(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Click would otherwise give each section a column width of its own."""
    return [(names.ljust(NAME_COLUMNS), text) for names, text in rows]
