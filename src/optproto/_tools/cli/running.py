"""Running one command, and turning what goes wrong into messages and an exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from optproto._base.errors import OptionsError
from optproto._tools.cli.arguments import parse_arguments
from optproto._tools.cli.console import print_problems, warnings_printed
from optproto._tools.cli.flags import open_project

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # What a shell reports for SIGINT and SIGPIPE.


def run(argv: Sequence[str] | None) -> int:
    arguments = parse_arguments(argv)
    try:
        with warnings_printed(lambda: arguments.project.allow if arguments.project else ()) as warned:
            if arguments.loads_types:
                open_project(arguments)
            return int(arguments.run(arguments) or (arguments.strict and bool(warned)))
    except OptionsError as error:
        print_problems(error.problems)
        return int(arguments.trouble)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
