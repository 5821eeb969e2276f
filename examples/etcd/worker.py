"""Follows the Arm NN options in an etcd key, and keeps the last good ones."""

import argparse
import contextlib
import time

from store import STORE_ERRORS, Key

import optproto
from optproto.armnn import DelegateOptions

RETRY_SECONDS = 0.5


def changes(key: Key):
    """Yields the key's value and revision whenever they change, through any outage of etcd."""
    last, is_cut_off = None, False
    while True:
        try:
            for current in key.watch():
                is_cut_off = False
                if current != last:
                    yield current
                    last = current
        except STORE_ERRORS as error:
            if not is_cut_off:
                print(f"cut off from etcd ({type(error).__name__}); retrying", flush=True)
            is_cut_off = True
            time.sleep(RETRY_SECONDS)


def delegate_keys(value: bytes | None) -> dict[str, str]:
    if value is None:
        raise optproto.OptionsError("the key does not exist")
    options = optproto.loads(value, "binpb", type=DelegateOptions)
    # Arm NN loads native code from this folder, so the choice is not the publisher's.
    if options.dynamic_backends_path:
        print("ignoring dynamic_backends_path", flush=True)
    return options.with_dynamic_backends_path(None).to_delegate_options()


def follow(key: Key) -> None:
    in_use = None
    for value, revision in changes(key):
        try:
            in_use = delegate_keys(value)
        except optproto.OptionsError as error:
            problems = "; ".join(map(str, error.problems))
            print(f"revision {revision}: refused ({problems}); keeping {in_use}", flush=True)
        else:
            # A real worker would pass these to load_delegate here.
            print(f"revision {revision}: using {in_use}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="etcd's HOST:PORT")
    parser.add_argument("key")
    args = parser.parse_args()
    with contextlib.suppress(KeyboardInterrupt):
        follow(Key(args.address, args.key))
