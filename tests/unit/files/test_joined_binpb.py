import itertools

import pytest
from support.problems import problems_of

import optproto
from optproto.lamp import STenOptions
from optproto.tensorflow import ConfigProto

VALUES = (STenOptions(), STenOptions(dtype="half"), ConfigProto(device_filters=["x" * 300]))
FILES = [
    data
    for options in VALUES
    for data in (optproto.dumps(options, "binpb"), options.to_any().SerializeToString())
]


def test_two_files_in_one_are_refused():
    for first, second in itertools.product(FILES, repeat=2):
        [problem] = problems_of(optproto.loads, first + second, "binpb")
        assert problem.startswith("holds more than one message")


def test_a_file_that_was_cut_short_and_then_added_to_is_refused():
    first, second = FILES[2], FILES[4]
    for length in range(1, len(first)):
        assert problems_of(optproto.loads, first[:length] + second, "binpb")


@pytest.mark.parametrize("options", VALUES, ids=["empty", "short", "long"])
def test_one_message_loads_however_it_was_encoded(options):
    def padded(tag, content):
        """Streaming encoders reserve room for a length, and some write an empty value too."""
        return bytes([tag, len(content) & 0x7F | 0x80, len(content) >> 7 | 0x80, 0]) + content

    packed = options.to_any()
    fields = (padded(0x0A, packed.type_url.encode()), padded(0x12, packed.value))
    for order in itertools.permutations(fields):
        assert optproto.loads(b"".join(order), "binpb", validate=False) == options
