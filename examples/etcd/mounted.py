"""Follows the Arm NN options in a file of a mounted ConfigMap, and keeps the last good ones."""

import argparse
import contextlib
import logging
import signal

import optproto
from optproto.armnn import DelegateOptions


def use(options: DelegateOptions) -> None:
    # A real application would pass these to load_delegate here.
    print(f"using {options.to_delegate_options()}", flush=True)


def serve(file: str) -> None:
    with optproto.watch(file, type=DelegateOptions, on_change=lambda old, new: use(new)) as options:
        use(options.current)
        signal.pause()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    logging.basicConfig()
    with contextlib.suppress(KeyboardInterrupt):
        serve(parser.parse_args().file)
