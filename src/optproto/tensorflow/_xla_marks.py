"""Which of the functions in a GraphDef make TensorFlow run the XLA compiler."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from optproto.tensorflow.internal.v1.saved_model_pb2 import AttrValue, GraphDef, NodeDef

MUST_COMPILE = "_XlaMustCompile"


class XlaMarks(NamedTuple):
    """Names of graph functions."""

    defined: set[str]
    marked: set[str]
    """Those that carry the attribute, or are called by an operation that does."""
    compiling: set[str]
    """Those that are marked, or reach a marked one through any chain of calls."""


def find_xla_marks(graph: GraphDef) -> XlaMarks:
    """Follows `_XlaMustCompile` through the graph's calls, in linear time."""
    functions = graph.library.function
    defined = {function.signature.name for function in functions}
    marked = {function.signature.name for function in functions if _is_marked(function.attr)}
    for node in graph.node:
        if _is_marked(node.attr):
            marked.update(_callees(node, defined))

    callers: defaultdict[str, list[str]] = defaultdict(list)
    for function in functions:
        for node in function.node_def:
            callees = list(_callees(node, defined))
            if _is_marked(node.attr):
                marked.update(callees)
            for callee in callees:
                callers[callee].append(function.signature.name)

    compiling = set(marked)
    pending = list(marked)
    while pending:
        found = set(callers[pending.pop()]) - compiling
        compiling |= found
        pending.extend(found)
    return XlaMarks(defined, marked, compiling)


def _is_marked(attributes: Mapping[str, AttrValue]) -> bool:
    return MUST_COMPILE in attributes and attributes[MUST_COMPILE].b


def _callees(node: NodeDef, defined: set[str]) -> Iterator[str]:
    names = [node.op]
    for value in node.attr.values():
        names += (function.name for function in (value.func, *value.list.func))
    return (name for name in names if name in defined)
