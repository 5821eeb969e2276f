"""One etcd key, with a revision for each value. Nothing here knows about options."""

import base64
import contextlib
import functools
import json

import etcd3gw
import requests
from etcd3gw.exceptions import Etcd3Exception, WatchTimedOut

# etcd3gw lets the errors of requests through when it opens a watch.
STORE_ERRORS = (Etcd3Exception, requests.RequestException)
REQUEST_SECONDS = 10
WATCH_SECONDS = 3
# The gRPC codes by which etcd turns a request down: INVALID_ARGUMENT, PERMISSION_DENIED,
# RESOURCE_EXHAUSTED and UNAUTHENTICATED. After any other, such as a timeout, a write may yet land.
REFUSAL_CODES = (3, 7, 8, 16)


def refusal_in(error: Exception) -> str | None:
    """etcd's reason, if it answered and said no."""
    try:
        reply = json.loads(error.detail_text)
        return reply["message"] if reply["code"] in REFUSAL_CODES else None
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


class Key:
    def __init__(self, address: str, name: str) -> None:
        host, _, port = address.rpartition(":")
        # etcd3gw applies its timeout to every request but the one that opens a watch.
        session = requests.Session()
        session.post = functools.partial(session.post, timeout=REQUEST_SECONDS)
        self.etcd = etcd3gw.client(host, int(port), timeout=REQUEST_SECONDS, session=session)
        self.name = name.encode()

    def read(self) -> tuple[bytes | None, int]:
        """The value and the revision that wrote it: None and 0 if the key does not exist."""
        for value, metadata in self.etcd.get(self.name, metadata=True):
            return value, int(metadata["mod_revision"])
        return None, 0

    def compare_and_swap(self, revision: int, value: bytes) -> int | None:
        """Write, if the key is still at `revision`. Returns the new revision, or None if not."""
        key, value = base64.b64encode(self.name).decode(), base64.b64encode(value).decode()
        unchanged = {"key": key, "target": "MOD", "result": "EQUAL", "mod_revision": revision}
        put = {"request_put": {"key": key, "value": value}}
        reply = self.etcd.transaction({"compare": [unchanged], "success": [put]})
        return int(reply["header"]["revision"]) if reply.get("succeeded") else None

    def watch(self):
        """Yields what `read` returns: now, after each change, and every few seconds besides."""
        while True:
            # Taken before the read, so that a write just after it still ends the wait.
            now = int(self.etcd.status()["header"]["revision"])
            yield self.read()
            # etcd3gw does not report a watch that has died, so none is trusted for long.
            with contextlib.suppress(WatchTimedOut):
                self.etcd.watch_once(self.name, timeout=WATCH_SECONDS, start_revision=now + 1)
