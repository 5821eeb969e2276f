"""Each family's message, checked and put as its runtime takes it. Bad ones raise OptionsError."""

from stubs import worker_pb2
from torch_keywords import torch_keywords

import optproto
from optproto.armnn import DelegateOptions
from optproto.lamp import STenOptions
from optproto.tensil import CompilerOptions
from optproto.tensorflow import ConfigProto


def tensil(message):
    # from_proto fills in the defaults that the sender left out. It does not validate.
    options = CompilerOptions.from_proto(message).validate()
    return worker_pb2.TensilCommand(
        args=options.to_args("arch.tarch"), tarch=optproto.dumps(options.arch, "tarch")
    )


def lamp(message):
    options = STenOptions.from_proto(message).validate()
    return worker_pb2.Keywords(values=torch_keywords(options))


def armnn(message):
    options = DelegateOptions.from_proto(message).validate()
    # Arm NN loads native code from this folder, so the choice is not the caller's.
    if options.dynamic_backends_path:
        problem = optproto.Problem("dynamic_backends_path", "this worker does not accept it")
        raise optproto.OptionsError([problem])
    return worker_pb2.Keywords(values=options.to_delegate_options())


def tensorflow(message):
    # These bytes are TensorFlow's own wire format.
    return ConfigProto.from_proto(message).validate().to_bytes()


# By the name of the field, which is the same in the request and the response.
CONVERTERS = {"tensil": tensil, "lamp": lamp, "armnn": armnn, "tensorflow": tensorflow}
