"""ConfigProto, and its two ways to TensorFlow: a session's config, and `tf.config`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from optproto._base.errors import Problem, report
from optproto._classes.handover import check_handover, import_runtime
from optproto.tensorflow._config_checks import (
    config_doubts,
    gpu_doubts,
    negative_threads,
    newer_fields,
    optimizer_aborts,
    supported_settings,
)
from optproto.tensorflow.v1 import config_opt, gpu_options_opt

if TYPE_CHECKING:
    from typing_extensions import Self


class GPUOptions(gpu_options_opt.GPUOptions):
    """Which GPUs TensorFlow uses and how it manages their memory.

    Empty: it takes every GPU that it can see and reserves nearly all the memory of each.
    """

    __slots__ = ()

    def __optproto_rules__(self) -> Iterator[Problem]:
        return gpu_doubts(self)


class ConfigProto(config_opt.ConfigProto):
    """The settings of a TensorFlow session. Its bytes and text are those of TensorFlow's class."""

    __slots__ = ()

    def apply(self, ignore: Collection[str] = ()) -> None:
        """Configure TensorFlow 2 in this process. A field that is unset leaves its setting alone.

        Nothing changes unless all of it can be applied. Raises UnsupportedOptionError for what
        `tf.config` cannot express, and OptionsError for a start-up setting that comes too late.
        Neither is raised for a path in `ignore`: that setting is left out instead.
        """
        settings, ignored = supported_settings(self, ignore)
        import_runtime("tensorflow")
        from optproto.tensorflow._runtime.configure import configure

        configure(settings, ignored)

    def to_tensorflow(self, *, ignore: Collection[str] = ()) -> Any:
        """Validate, and give a `tf.compat.v1.ConfigProto`. What is unknown here is passed on.

        Raises OptionsError for a setting with which TensorFlow would abort the process, and
        UnsupportedOptionError for one that it would reject or drop, unless `ignore` names it.
        """
        report(optimizer_aborts(self))
        tf = import_runtime("tensorflow")
        negative = [*negative_threads(self)]
        if tuple(map(int, tf.__version__.split(".")[:2])) < (2, 22):
            report(negative)
        harmless = [problem.path for problem in negative]
        check_handover(self, newer_fields(self, tf), ignore, passed_on=[""], harmless=harmless)
        return tf.compat.v1.ConfigProto.FromString(self.to_bytes())

    @classmethod
    def from_tensorflow(cls, config: Any) -> Self:
        """Copy a `tf.compat.v1.ConfigProto`, keeping fields that are unknown here."""
        # Bytes alone would not do: those of RunOptions, for one, parse as a ConfigProto.
        if not isinstance(config, import_runtime("tensorflow").compat.v1.ConfigProto):
            raise TypeError(f"expected a tf.compat.v1.ConfigProto, got {type(config).__name__}")
        return cls.from_bytes(config.SerializeToString())

    def __optproto_rules__(self) -> Iterator[Problem]:
        return config_doubts(self)
