"""One etcd key, with a revision for each value. Nothing here knows about options."""

import base64
import contextlib
import functools

import etcd3gw
import requests
from etcd3gw.exceptions import Etcd3Exception, WatchTimedOut

# etcd3gw lets the errors of requests through when it opens a watch.
STORE_ERRORS = (Etcd3Exception, requests.RequestException)
REQUEST_SECONDS = 10
WATCH_SECONDS = 3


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
