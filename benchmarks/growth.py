"""How the cost of a job grows with the size of a message. Each row is the ratio of two sizes."""

import time
import timeit
from functools import partial

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, struct_pb2, type_pb2
from harness import best_times, command_line, figure, print_table, require_same

import optproto
from optproto.tensorflow import ConfigProto, InstantiateOptions


def best_of(rounds, *jobs):
    timers = {job: timeit.Timer(job, timer=time.process_time) for job in jobs}
    return best_times(timers, rounds).values()


def readers(count):
    entries = {f"k{n}": n for n in range(count)}
    config = ConfigProto(device_count=entries, device_filters=[*entries])
    holder = InstantiateOptions(config_proto=config)
    data = optproto.wrap(struct_pb2.Value)(struct_value=entries)
    return {
        "A key of a map": lambda: config.device_count["k7"],
        "An item of a list": lambda: config.device_filters[7],
        "A key of a `Struct`": lambda: data.struct_value["k7"],
        "A key of a nested message's map": lambda: holder.config_proto.device_count["k7"],
    }


def reads(rounds):
    rows = []
    for (name, few), many in zip(readers(30).items(), readers(3000).values(), strict=True):
        require_same(name, {"30": few(), "3,000": many()})
        small, large = best_of(rounds, few, many)
        rows.append([name, figure(small * 1e9), figure(large / small)])
    print_table(["Read, after the first", "30 entries, ns", "3,000 against 30"], rows)


def assigned(count):
    """`Option.value` is an Any."""
    changes = ["value={'@type': tensorflow.ConfigProto}"]
    changes += [f"value.device_count.K{n}=1" for n in range(count)]
    load = partial(optproto.load, type=type_pb2.Option, assignments=changes)
    require_same("assignments", {"given": count, "optproto": len(load().value.device_count)})
    return load


def assignments(rounds):
    few, many = best_of(max(rounds // 5, 1), assigned(500), assigned(5000))
    row = ["Into one `Any`", figure(few * 1e3), figure(many / few)]
    print_table(["Assignments", "500, ms", "5,000 against 500"], [row])


def doubling(rounds):
    """Each of 24 levels has two fields of the next type, so there are 16 million defaults."""
    file = descriptor_pb2.FileDescriptorProto(name="doubling.proto")
    for level in range(25):
        message = file.message_type.add(name=f"L{level}")
        for number, name in enumerate("ab" * (level < 24), 1):
            message.field.add(
                name=name, number=number, type_name=f".L{level + 1}", type="TYPE_MESSAGE"
            )
    (pool := descriptor_pool.DescriptorPool()).Add(file)
    options = optproto.wrap(message_factory.GetMessageClass(pool.FindMessageTypeByName("L0")))()
    start = time.process_time()
    try:
        options.to_dict(defaults=True)
    except optproto.OptionsError as error:
        row = ["24 levels that double", figure((time.process_time() - start) * 1e3), error]
        print_table(["`to_dict(defaults=True)`", "ms", "Refusal"], [row])
    else:
        raise SystemExit("to_dict(defaults=True) was not refused")


def main():
    parts = {"reads": reads, "assignments": assignments, "defaults": doubling}
    arguments = command_line(__doc__, parts, rounds=40)
    for part in arguments.parts:
        parts[part](arguments.rounds)


if __name__ == "__main__":
    main()
