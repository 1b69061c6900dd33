"""The ``blackjack`` command."""

import codecs
import io
import sys
from typing import Any

import click
from pydantic import ValidationError

import blackjack_env
from blackjack_env.kit.basics import MissingExtra
from blackjack_env.training.cli.benchmark import benchmark
from blackjack_env.training.cli.indices import indices
from blackjack_env.training.cli.play import play
from blackjack_env.training.cli.score import compare, evaluate, simulate
from blackjack_env.training.cli.solve import solve
from blackjack_env.training.cli.train import export, train
from blackjack_env.training.files import explain

_STAND_INS = dict(zip("♠♥♦♣±·─…", [*"SHDC", "+/-", ".", "-", "..."], strict=True))


def _spelt_in_ascii(error: Any) -> tuple[str, int]:
    """For what a terminal's encoding lacks."""
    return "".join(_STAND_INS.get(sign, ascii(sign)[1:-1]) for sign in error.object[error.start : error.end]), error.end


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Bad input ends in a message, not a traceback."""
        codecs.register_error("suits_as_letters", _spelt_in_ascii)
        for stream in (stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)):
            stream.reconfigure(errors="suits_as_letters")
        try:
            return super().invoke(ctx)
        except ValidationError as error:
            raise click.ClickException(explain(error)) from None
        except BrokenPipeError:
            raise
        except (ValueError, OSError, MemoryError, MissingExtra) as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_Commands,
    commands=[train, evaluate, compare, export, solve, indices, simulate, play, benchmark],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(blackjack_env.__version__)
def main() -> None:
    """Full casino blackjack for reinforcement learning, with an exact answer key."""
