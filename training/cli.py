"""The ``blackjack`` command."""

from typing import Any

import click
from pydantic import ValidationError

import blackjack_env
from blackjack_env.extras import MissingExtra
from training.commands.benchmark import benchmark
from training.commands.play import play
from training.commands.score import compare, evaluate, simulate
from training.commands.solve import solve
from training.commands.train import train
from training.files import explain


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Bad input ends in a message, not a traceback."""
        try:
            return super().invoke(ctx)
        except ValidationError as error:
            raise click.ClickException(explain(error)) from None
        except BrokenPipeError:
            raise
        except (ValueError, OSError, MissingExtra) as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_Commands,
    commands=[train, evaluate, compare, solve, simulate, play, benchmark],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(blackjack_env.__version__)
def main() -> None:
    """Full casino blackjack for reinforcement learning, with an exact answer key."""
