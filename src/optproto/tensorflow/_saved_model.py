"""Lists the functions of a SavedModel and what XLA does with each, without TensorFlow."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from optproto._base.errors import OptionsError
from optproto._base.wording import show
from optproto._model import DECODE_ERRORS, reachable
from optproto.tensorflow.v1.function_spec_opt import FunctionSpec

if TYPE_CHECKING:
    from optproto.tensorflow.internal.v1 import saved_model_pb2 as pb2

# Paths repeat their parent's, so without a limit a small file could fill the memory.
_MAX_PATH_LENGTH = 4096

FunctionKind = Literal["function", "concrete", "signature", "called"]

MUST_COMPILE = "_XlaMustCompile"


class SavedFunction(NamedTuple):
    """One function of a SavedModel."""

    path: str
    """Its shortest attribute path from the model; for the kind "called", its graph's name."""
    kind: FunctionKind
    """A tf.function, one trace, a serving signature, or a compiled graph that is only called."""
    experimental_compile: FunctionSpec.ExperimentalCompile
    """The recorded choice. TensorFlow records one only for the kind "function"."""
    compiles: bool | None
    """Whether running it runs XLA, on its graph or one that it calls. None: never traced."""
    marked: bool | None
    """Whether its own graph is marked `_XlaMustCompile`. None: never traced."""
    tags: tuple[str, ...]
    """The tags of the MetaGraph that holds it, such as ("serve",)."""


def list_functions(saved_model_dir: str | os.PathLike[str]) -> list[SavedFunction]:
    """Returns the functions of a SavedModel in the order saved, then those only called.

    Give the model's folder, or its saved_model.pb. Only that file is read, and nothing is run.

    Raises:
        OptionsError: The file is missing, unreadable, truncated or not a SavedModel.
    """
    from optproto.tensorflow.internal.v1.saved_model_pb2 import SavedModel

    path = _model_file(os.fspath(saved_model_dir))
    try:
        with open(path, "rb") as file:
            data = file.read()
    except (OSError, ValueError) as error:  # ValueError: a path that the system cannot spell.
        reason = error.strerror if isinstance(error, OSError) else error
        raise OptionsError(f"cannot read the SavedModel: {reason}").in_file(path) from None
    try:
        meta_graphs = SavedModel.FromString(data).meta_graphs
        if not meta_graphs:
            raise OptionsError("it holds no MetaGraph")
        return [function for graph in meta_graphs for function in _functions(graph)]
    except DECODE_ERRORS:
        raise OptionsError("not a SavedModel: it is corrupt or cut short").in_file(path) from None
    except OptionsError as reason:
        raise OptionsError(f"not a SavedModel: {reason}").in_file(path) from None


def _model_file(path: str) -> str:
    if os.path.isdir(path):
        path = os.path.join(path, "saved_model.pb")
        if not os.path.exists(path) and os.path.exists(path + "txt"):
            path += "txt"
    if path.endswith(".pbtxt"):
        message = "the text form of a SavedModel is not read; save the model with as_text=False"
        raise OptionsError(message).in_file(path)
    return path


def _functions(meta_graph: pb2.MetaGraphDef) -> Iterator[SavedFunction]:
    if not meta_graph.HasField("graph_def"):
        raise OptionsError("a MetaGraph has no graph")
    marks = _find_xla_marks(meta_graph.graph_def)
    tags = tuple(meta_graph.meta_info_def.tags)
    objects = meta_graph.object_graph_def.nodes
    attached: set[str] = set()

    for position, path in sorted(_attribute_paths(objects).items()):
        saved = objects[position]
        kind: FunctionKind
        if saved.HasField("function"):
            kind, spec = "function", saved.function.function_spec
            graphs = set(saved.function.concrete_functions)
        elif saved.HasField("bare_concrete_function"):
            kind = "signature" if path.startswith("signatures.") else "concrete"
            spec = saved.bare_concrete_function.function_spec
            graphs = {saved.bare_concrete_function.concrete_function_name}
        else:
            continue
        if not graphs <= marks.defined:
            raise OptionsError(f"the graph of {show(path)} is missing")
        attached |= graphs
        yield SavedFunction(
            path,
            kind,
            FunctionSpec.from_proto(spec).experimental_compile,
            compiles=bool(graphs & marks.compiling) if graphs else None,
            marked=bool(graphs & marks.marked) if graphs else None,
            tags=tags,
        )

    no_choice = FunctionSpec.ExperimentalCompile.DEFAULT
    for name in sorted(marks.marked - attached):
        yield SavedFunction(name, "called", no_choice, compiles=True, marked=True, tags=tags)


def _attribute_paths(objects: Sequence[pb2.SavedObject]) -> dict[int, str]:
    """Returns the shortest path to each object that the model reaches, by its position."""
    paths = {0: ""} if objects else {}
    queue = list(paths)
    for parent in queue:
        for child in objects[parent].children:
            if child.node_id in paths:
                continue
            if not 0 <= child.node_id < len(objects):
                raise OptionsError(f"it refers to object {child.node_id}, which is missing")
            path = f"{paths[parent]}.{child.local_name}" if parent else child.local_name
            if len(path) > _MAX_PATH_LENGTH:
                raise OptionsError(
                    f"an attribute path is longer than {_MAX_PATH_LENGTH} characters"
                )
            paths[child.node_id] = path
            queue.append(child.node_id)
    return paths


class _XlaMarks(NamedTuple):
    """Names of graph functions."""

    defined: set[str]
    marked: set[str]
    """Those that carry the attribute, or are called by an operation that does."""
    compiling: set[str]
    """Those that are marked, or reach a marked one through any chain of calls."""


def _find_xla_marks(graph: pb2.GraphDef) -> _XlaMarks:
    """Follows `_XlaMustCompile` through the graph's calls, in linear time."""
    functions = graph.library.function
    defined = {function.signature.name for function in functions}
    marked = {function.signature.name for function in functions if _is_marked(function.attr)}
    callers: defaultdict[str, set[str]] = defaultdict(set)
    # The main graph has no name.
    for name, nodes in [("", graph.node), *((f.signature.name, f.node_def) for f in functions)]:
        for node in nodes:
            for callee in _callees(node, defined):
                callers[callee].add(name)
                if _is_marked(node.attr):
                    marked.add(callee)
    return _XlaMarks(defined, marked, reachable(marked, callers.__getitem__) & defined)


def _is_marked(attributes: Mapping[str, pb2.AttrValue]) -> bool:
    return MUST_COMPILE in attributes and attributes[MUST_COMPILE].b


def _callees(node: pb2.NodeDef, defined: set[str]) -> Iterator[str]:
    names = [node.op]
    for value in node.attr.values():
        names += (function.name for function in (value.func, *value.list.func))
    return (name for name in names if name in defined)
