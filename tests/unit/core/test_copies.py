"""Ordinary Python on options, which once crashed."""

import copy
import pickle

import numpy as np
import pytest

from optproto.tensil import CompilerOptions
from optproto.tensorflow import ConfigProto, GPUOptions, InstantiateOptions
from optproto.tensorflow.v1 import config_pb2


def test_an_unset_sub_message_is_copied():
    unset = config_pb2.ConfigProto().gpu_options
    assert (
        GPUOptions.from_proto(unset) == ConfigProto(gpu_options=unset).gpu_options == GPUOptions()
    )
    assert ConfigProto().gpu_options.with_allow_growth(True).allow_growth


def test_a_numpy_object_that_is_no_number_is_a_type_error():
    with pytest.raises(TypeError, match="expected an integer"):
        CompilerOptions(input_batch_size=np.iinfo("int32"))


def test_copy_replace():
    replace = getattr(copy, "replace", CompilerOptions.__replace__)  # New in Python 3.13.
    assert replace(CompilerOptions(), input_batch_size=2) == CompilerOptions(input_batch_size=2)


def test_a_map_property_is_pickled_copied_and_merged():
    counts = ConfigProto(device_count={"GPU": 0}).device_count
    assert (
        pickle.loads(pickle.dumps(counts)) == copy.deepcopy(counts) == counts.copy() == {"GPU": 0}
    )
    assert counts | {"CPU": 1} == {"CPU": 1} | counts == {"GPU": 0, "CPU": 1}


def test_options_larger_than_any_input_are_pickled_and_copied():
    options = InstantiateOptions(lib_def=bytes(70 * 10**6))
    assert pickle.loads(pickle.dumps(options)) == copy.deepcopy(options) == options
