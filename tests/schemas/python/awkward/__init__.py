"""The python_module of nesting.proto."""

import optproto
from awkward import nesting_opt
from awkward.nesting_opt import Index, Presence, Row, Speed, Tree

__all__ = ["Index", "Leaf", "Presence", "Row", "Speed", "Tree"]

# Reads a Leaf before its subclass exists, which must not settle the class.
EARLY = Row(leaves=[nesting_opt.Leaf()]).leaves[0]


class Leaf(nesting_opt.Leaf):
    __slots__ = ()

    def __optproto_rules__(self):
        if self.size == 13:
            yield optproto.Problem("size", "is unlucky")
