"""The receiver of the graphs that TensorFlow builds for a function."""

from __future__ import annotations

from typing import Any


class GraphCollector:
    """Holds the graphs of the function that was last built with it, as TensorFlow GraphDefs.

    Name it in `InstantiateOptions.graph_collector`, and pass it to `instantiate` in `hooks`. It
    is filled by the first call of each trace.
    """

    def __init__(self) -> None:
        # TensorFlow's RunMetadata.FunctionGraphs: one value, so that it is replaced in one step.
        self._graphs: Any = None

    @property
    def raw_graph(self) -> Any:
        """The graph before TensorFlow optimized it; None while nothing has been collected."""
        graphs = self._graphs
        return None if graphs is None else graphs.pre_optimization_graph

    @property
    def optimized_graph(self) -> Any:
        """The graph after placement and optimization; None while nothing has been collected."""
        graphs = self._graphs
        return None if graphs is None else graphs.post_optimization_graph

    @property
    def partitioned_graphs(self) -> tuple[Any, ...]:
        """One graph for each device that runs a part of the function."""
        graphs = self._graphs
        return () if graphs is None else tuple(graphs.partition_graphs)

    @property
    def dirty(self) -> bool:
        """Whether graphs have been collected since the last `clear`."""
        return self._graphs is not None

    def collect(self, function_graphs: Any) -> None:
        """Replaces the graphs with those of a `RunMetadata.FunctionGraphs` message."""
        self._graphs = function_graphs

    def clear(self) -> None:
        """Forgets the graphs."""
        self._graphs = None
