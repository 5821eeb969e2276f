"""Nothing changes an options object: no setter, nothing handed in or out, and no other thread."""

import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.strategies import EVERY_CLASS, arguments, class_id, instances, python_names, seeded

import optproto
from optproto.tensorflow import InstantiateOptions


def wreck(data):
    if isinstance(data, (dict, list)):
        for item in list(data.values() if isinstance(data, dict) else data):
            wreck(item)
        data.clear()


@pytest.mark.parametrize("cls", EVERY_CLASS, ids=class_id)
@seeded(4)
@given(data=st.data())
def test_setters_agree_and_leave_their_receiver_alone(cls, data):
    options = data.draw(instances(cls))
    before = repr(options)
    for field, name in zip(cls._fields, python_names(cls), strict=True):
        value = data.draw(arguments(cls, name, 1))
        changed = getattr(options, f"with_{field}")(value)
        assert changed == options.replace(**{name: value})
        assert getattr(changed, name) == getattr(cls(**{name: value}), name)
        assert getattr(getattr(changed, f"with_{field}")(None), name) == getattr(cls(), name)
        assert (changed == options) == (changed.fingerprint() == options.fingerprint())
        assert (changed == options) == (not options.diff(changed))
        snapshot = repr(changed)
        wreck(value)
        assert repr(changed) == snapshot
    assert repr(options) == before


@pytest.mark.parametrize("cls", EVERY_CLASS, ids=class_id)
@seeded(4)
@given(data=st.data())
def test_nothing_handed_in_or_out_reaches_back(cls, data):
    source = data.draw(instances(cls))
    message, plain, buffer = source.to_proto(), source.to_dict(), bytearray(source.to_bytes())
    built = [cls.from_proto(message), cls.from_dict(plain), cls.from_bytes(buffer), source]
    before = repr(source)
    message.Clear()
    wreck(plain)
    buffer[:] = bytes(len(buffer))
    assert [repr(options) for options in built] == [before] * 4
    for name in python_names(cls):
        value = getattr(source, name)
        with pytest.raises(AttributeError):
            setattr(source, name, value)
        if isinstance(value, Mapping):
            assert not hasattr(value, "__setitem__")
        elif name not in ("anything", "items"):  # These may hold a mapping.
            hash(value)


def test_threads_share_one_object():
    def build():
        return InstantiateOptions.from_dict(
            {"input_tensor_shapes": {0: [2, 3]}, "config_proto.device_count": {"CPU": 2, "GPU": 0}}
        )

    def work(options):
        values = [getattr(options, name) for name in InstantiateOptions._fields]
        config = [getattr(options.config_proto, name) for name in options.config_proto._fields]
        changed = options.with_added_input_devices("/cpu:0").updated({"state_handle": "s"})
        text = optproto.dumps(options.validate(), "text")
        return values, config, changed, text, options.to_json(), options.fingerprint()

    expected = work(build())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            for _ in range(30):
                assert list(pool.map(work, [build()] * 4)) == [expected] * 4
    finally:
        sys.setswitchinterval(interval)
