"""What is written means what Python reads: to a plain reader, and under a later schema."""

import random

import pytest
from google.protobuf import json_format
from support.random_schemas import random_schema, sparse_message

import optproto

FORMATS = ("json", "yaml", "toml", "text", "binpb", "pb", "hex")
pytestmark = pytest.mark.filterwarnings("ignore:.*is deprecated")


def leaves(options, depth=5):
    """Each value that the properties give, by its steps. A message that is None is a leaf too."""
    for name in options.to_proto().DESCRIPTOR.fields_by_name:
        value = getattr(options, name)
        items = {(name, i): x for i, x in enumerate(value)} if type(value) is tuple else None
        if items is not None:
            yield (name, len), len(value)
        for steps, item in ({(name,): value} if items is None else items).items():
            if not isinstance(item, optproto.Options):
                yield steps, item
            elif depth:
                yield from ((steps + rest, leaf) for rest, leaf in leaves(item, depth - 1))


def plainly(message, steps):
    """What protobuf's own getters give, and whether the last field is absent."""
    for step in steps[:-1]:
        message = message[step] if isinstance(step, int) else getattr(message, step)
    if (last := steps[-1]) is len or isinstance(last, int):
        return len(message) if last is len else message[last], False
    has_presence = message.DESCRIPTOR.fields_by_name[last].has_presence
    return getattr(message, last), has_presence and not message.HasField(last)


def ways_to_build(cls, raw):
    decoded = cls.from_bytes(raw.SerializeToString())
    yield decoded
    yield cls.from_proto(raw)
    yield cls()
    for name in raw.DESCRIPTOR.fields_by_name:
        yield getattr(decoded, f"with_{name}")(None)
        yield decoded.replace(**{name: None})
        yield decoded.updated({name: None})


def cases(seed):
    rng = random.Random(seed)
    earlier, later = random_schema(rng)
    for _ in range(3):
        yield earlier, later, sparse_message(rng, earlier())


@pytest.mark.parametrize("seed", range(80))
def test_a_plain_getter_reads_each_leaf_as_python_does(seed):
    for plain, _, raw in cases(seed):
        for options in ways_to_build(optproto.wrap(plain), raw):
            from_bytes = plain.FromString(options.to_bytes())
            from_json = json_format.Parse(options.to_json(), plain())
            for steps, value in leaves(options):
                for message in (from_bytes, from_json):
                    read, is_absent = plainly(message, steps)
                    assert is_absent if value is None else read == value, steps


@pytest.mark.parametrize("seed", range(80))
def test_what_is_saved_reads_the_same_after_every_default_has_changed(seed):
    for earlier, later, raw in cases(seed):
        old, new = optproto.wrap(earlier), optproto.wrap(later)
        options = old.from_proto(raw)
        saved = [new.from_dict(options.to_dict()), new.from_json(options.to_json())]
        for name in FORMATS:
            saved.append(
                optproto.loads(optproto.dumps(options, name), name, type=new, validate=False)
            )
        for each in saved:
            assert dict(leaves(each)) == dict(leaves(options))
            assert each.fingerprint() == options.fingerprint()
        has_moved = dict(leaves(old())) != dict(leaves(new()))
        assert (old().fingerprint() != new().fingerprint()) == has_moved
