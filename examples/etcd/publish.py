"""Publishes Arm NN options to etcd, unless someone else has published in the meantime."""

import argparse
import sys

from store import STORE_ERRORS, Key, refusal_in

import optproto
from optproto.armnn import DelegateOptions


def publish(key: Key, file: str, replaces: int) -> None:
    options = optproto.load(file, type=DelegateOptions)
    options.to_delegate_options()  # What the workers could not hand over is refused here first.
    # binpb names its type, and no truncated copy of it parses.
    revision = key.compare_and_swap(replaces, optproto.dumps(options, "binpb"))
    if revision is None:
        _, current = key.read()
        sys.exit(f"not published: the key is at revision {current}, not {replaces}")
    print(f"published revision {revision}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="etcd's HOST:PORT")
    parser.add_argument("key")
    parser.add_argument("file")
    parser.add_argument(
        "--replaces", type=int, default=0, metavar="REVISION", help="default: the key must be new"
    )
    args = parser.parse_args()
    try:
        publish(Key(args.address, args.key), args.file, args.replaces)
    except STORE_ERRORS as error:
        if reason := refusal_in(error):
            sys.exit(f"refused by etcd: {reason}")
        sys.exit(f"no answer from etcd ({type(error).__name__}); the key may or may not be written")
    except (optproto.OptionsError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
