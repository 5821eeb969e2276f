"""Every value of every Triton, Envoy and font file is edited, and the stock parsers read each."""

from datetime import timedelta
from enum import Enum

import pytest
import yaml
from envoy.config.bootstrap.v3.bootstrap_pb2 import Bootstrap
from gfmetadata.axes_pb2 import AxisProto
from gfmetadata.fonts_public_pb2 import FamilyProto
from google.protobuf import json_format, text_format
from support.envoy import import_types_in
from tritonclient.grpc.model_config_pb2 import ModelConfig

import optproto
from optproto._base.paths import print_path
from optproto._files.reading import Input
from optproto._inspect.walk import Part, part_of
from optproto._model import ListField
from optproto._tools.edit import revise

pytestmark = pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
FILES = [
    ("triton/*.pbtxt", ModelConfig, 8),
    ("envoy/*.yaml", Bootstrap, 8),
    ("fonts/*.pb", FamilyProto, 1),
    ("fonts/*.textproto", AxisProto, 2),
]


def parts(part, path=()):
    """Each value that is set, with its path."""
    yield path, part
    part = part.inside()
    if part.container:
        for key, item in part.items().items():
            yield from parts(item, (*path, part.step(key)))
    elif part.kind.has_fields:
        for descriptor, _ in part.raw.ListFields():
            field = part.kind.by_descriptor[descriptor]
            yield from parts(part_of(field, part.raw), (*path, field.name))


def another(value):
    if isinstance(value, Enum):
        return next(member for member in reversed(type(value)) if member is not value)
    if isinstance(value, (bool, str)):
        return "x" + value if isinstance(value, str) else not value
    return value + (timedelta(seconds=1) if isinstance(value, timedelta) else 1)


def read_by_stock(text, stock):
    if stock is Bootstrap:
        return json_format.ParseDict(yaml.load(text, yaml.CSafeLoader), stock())
    return text_format.Parse(text, stock())


def changed_lines(text, layer, stock):
    """The lines that go and those that come, once the stock parser agrees on the result."""
    format = "yaml" if stock is Bootstrap else "text"
    revision = revise(
        Input("file", format, text), [layer], stock, validate=False, allow=["placeholder"]
    )
    cls, new = optproto.wrap(stock), revision.new.decode()
    wanted = cls.from_proto(read_by_stock(text, stock)).updated(layer)
    assert cls.from_proto(read_by_stock(new, stock)) == wanted
    assert new.count("\r\n") == (new.count("\n") if "\r\n" in text else 0)
    lines = revision.diff().split("\n")[2:]
    return [[line[1:] for line in lines if line.startswith(mark)] for mark in "-+"]


def each_file(corpus, pattern, stock, count):
    files = sorted(corpus.glob(pattern))
    assert len(files) == count
    for file in files:
        import_types_in(text := file.read_text(encoding="utf-8"))
        options = optproto.wrap(stock).from_proto(read_by_stock(text, stock))
        yield text, [*parts(Part(options._schema, options._pb))][1:]


@pytest.mark.parametrize(("pattern", "stock", "count"), FILES)
def test_changing_one_scalar_changes_one_line(corpus, pattern, stock, count):
    for text, found in each_file(corpus, pattern, stock, count):
        scalars = [(p, x) for p, x in found if not x.container and x.kind.is_atomic]
        assert scalars
        for index, (path, part) in enumerate(scalars):
            layer = {print_path(path, whole=True): another(part.shown())}
            saved = text.replace("\n", "\r\n") if index % 2 else text
            gone, come = changed_lines(saved, layer, stock)
            assert len(gone) == len(come) == 1, layer


@pytest.mark.parametrize(("pattern", "stock", "count"), FILES)
def test_removing_or_copying_any_part_moves_no_other(corpus, pattern, stock, count):
    for text, found in each_file(corpus, pattern, stock, count):
        for path, part in found[:60]:
            key = print_path(path, whole=True)
            _, come = changed_lines(text, {key: None}, stock)
            assert len(come) <= 1, key  # A line that was shared, or that loses its comma.
            if isinstance(part.container, ListField):
                gone, _ = changed_lines(text, {f"{key}+": [part.shown()[0]]}, stock)
                assert len(gone) <= 1, key


def test_an_ensemble_does_not_lose_its_scheduling_to_a_batcher(corpus):
    file = corpus / "triton/ensemble.pbtxt"
    with pytest.raises(optproto.OptionsError, match="ensemble_scheduling: is dropped"):
        optproto.edit(file, {"dynamic_batching": {}}, type=ModelConfig, dry_run=True)
