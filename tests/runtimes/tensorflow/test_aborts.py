"""Our warnings and refusals, beside what the same config does to TensorFlow."""

import signal

import pytest
import tensorflow as tf

from optproto import OptionsError, OptionsWarning, UnsupportedOptionError
from optproto.tensorflow import ConfigProto, InstantiateOptions

ABORTED = -signal.SIGABRT
ON = {"auto_parallel.enable": True}


def run_session(data):
    with tf.Graph().as_default():
        x = tf.compat.v1.placeholder(tf.float32, [1])
        y = tf.reduce_sum((x + 1) * (x - 1))
        with tf.compat.v1.Session(config=tf.compat.v1.ConfigProto.FromString(data)) as session:
            assert session.run(y, {x: [2]}) == 3


@pytest.mark.parametrize(
    ("rewrite", "aborts"),
    [
        (ON, True),
        (ON | {"auto_parallel.num_replicas": 1}, True),
        ({"optimizers": ["autoparallel"]}, True),
        ({"custom_optimizers": [{"name": "autoparallel"}]}, True),
        (ON | {"auto_parallel.num_replicas": 2}, False),
        (ON | {"disable_meta_optimizer": True}, False),
        (ON | {"optimizers": ["constfold"]}, False),
        ({"auto_parallel.num_replicas": 1}, False),
    ],
    ids=str,
)
def test_auto_parallel_is_refused_exactly_where_it_aborts(fresh, rewrite, aborts):
    config = ConfigProto.from_dict({"graph_options.rewrite_options": rewrite})
    assert fresh(run_session, config.to_bytes(), check=False).status == (ABORTED if aborts else 0)
    options = InstantiateOptions(config_proto=config)
    for hand_over in (config.to_tensorflow, lambda: options.instantiate(abs)):
        if aborts:
            with pytest.raises(OptionsError, match="num_replicas: must be 2 or more"):
                hand_over()
        else:
            hand_over()


@pytest.mark.parametrize(
    "document",
    [{"intra_op_parallelism_threads": -1}, {"session_inter_op_thread_pool": [{"num_threads": -1}]}],
    ids=str,
)
def test_a_negative_thread_count_is_refused_where_it_aborts(fresh, document):
    config = ConfigProto.from_dict(document)
    if fresh(run_session, config.to_bytes(), check=False).status == ABORTED:
        expectation = pytest.raises(OptionsError, match="can abort")
    else:
        expectation = pytest.warns(OptionsWarning, match="can abort")
    with expectation:
        config.to_tensorflow()


@pytest.mark.parametrize(
    "document",
    [
        {"experimental.session_metadata.version": -1},
        {"device_filters": ["job:ps"]},
        {"device_count.CPU": 0},
    ],
    ids=str,
)
def test_what_a_session_rejects_is_refused_unless_ignored(document):
    config = ConfigProto.from_dict(document)
    with pytest.raises(UnsupportedOptionError):
        config.to_tensorflow()
    native = config.to_tensorflow(ignore=list(document))
    with pytest.raises(tf.errors.OpError):
        run_session(native.SerializeToString())
