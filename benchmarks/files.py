"""Times the loading of config files, as ratios to protobuf's own parsers."""

import importlib
import json
import os
import re
import time
import timeit
from functools import partial
from importlib.metadata import files
from pathlib import Path

import yaml
from google.protobuf import json_format, text_format
from harness import best_times, command_line, figure, print_table, require_same
from workload import optproto_types, proto_files, raw_class

import optproto

LAYERS = Path(__file__).parent / "layers"
PARSE_DICT = "C loader and `ParseDict`"


def read_yaml(path):
    with open(path, "rb") as file:
        return yaml.load(file.read(), yaml.CSafeLoader)


def merged(base, layer):
    for key, value in layer.items():
        is_nested = isinstance(value, dict) and key in base
        base[key] = merged(base[key], value) if is_nested else value
    return base


def layer_peers(name, base, prod):
    """For each peer, a function that loads the layers, and one that makes its result plain data."""
    # Slow to import, and --no-peers does without them.
    import msgspec
    import ryaml
    from declared_peers import msgspec_classes, pydantic_classes
    from omegaconf import OmegaConf
    from pydantic_settings import BaseSettings, YamlConfigSettingsSource

    model = getattr(pydantic_classes(proto_files(), enums_by_name=True), name)

    class Settings(BaseSettings, model):
        @classmethod
        def settings_customise_sources(cls, settings_cls, **sources):
            return (YamlConfigSettingsSource(settings_cls, [base, prod], deep_merge=True),)

    def read_in_rust():
        with open(base, encoding="utf-8") as one, open(prod, encoding="utf-8") as other:
            return merged(ryaml.loads(one.read()), ryaml.loads(other.read()))

    dump = partial(model.model_dump, mode="json")
    struct = getattr(msgspec_classes(proto_files()), name)
    return {
        "ryaml and msgspec": (
            lambda: msgspec.convert(read_in_rust(), struct),
            lambda loaded: json.loads(msgspec.json.encode(loaded)),
        ),
        "ryaml and pydantic": (lambda: model.model_validate(read_in_rust()), dump),
        "C loader and pydantic": (
            lambda: model.model_validate(merged(read_yaml(base), read_yaml(prod))),
            dump,
        ),
        "pydantic-settings": (Settings, dump),
        "OmegaConf": (
            lambda: OmegaConf.unsafe_merge(OmegaConf.load(base), OmegaConf.load(prod)),
            OmegaConf.to_container,
        ),
    }


def layer_loaders(name, with_peers):
    base, prod = (str(LAYERS / f"{name}.{layer}.yaml") for layer in ("base", "prod"))
    raw, cls = raw_class(name), getattr(optproto_types(), name)
    loaders = {
        PARSE_DICT: lambda: json_format.ParseDict(merged(read_yaml(base), read_yaml(prod)), raw()),
        "optproto": lambda: optproto.load(base, prod, type=cls),
    }
    results = {PARSE_DICT: loaders[PARSE_DICT](), "optproto": loaders["optproto"]().to_proto()}
    for peer, (load, to_plain) in (layer_peers(name, base, prod) if with_peers else {}).items():
        loaders[peer], results[peer] = load, json_format.ParseDict(to_plain(load()), raw())
    require_same(name, results)
    return loaders


def compare_layers(rounds, with_peers):
    rows = []
    for name in ("CompilerOptions", "DeploymentSpec"):
        loaders = layer_loaders(name, with_peers)
        baseline, *others = times_of(loaders, rounds).values()
        rows.append([f"`{name}`", f"{baseline * 1e6:.0f}", *(figure(t / baseline) for t in others)])
    print_table(["Two YAML files", f"{PARSE_DICT}, µs", *list(loaders)[1:]], rows)


def triton(corpus):
    from tritonclient.grpc.model_config_pb2 import ModelConfig

    def parse(path):
        with open(path, encoding="utf-8") as file:
            return text_format.Parse(file.read(), ModelConfig())

    paths = sorted(corpus.glob("triton/*.pbtxt"))
    return "Triton's `ModelConfig`", ModelConfig, paths, "`text_format.Parse`", parse


def envoy(corpus):
    from envoy.config.bootstrap.v3.bootstrap_pb2 import Bootstrap

    paths = sorted(corpus.glob("envoy/*.yaml"))
    # Each "@type" must be imported before a file can name it.
    text = "".join(path.read_text() for path in paths)
    packages = set(re.findall(r"type\.googleapis\.com/([\w.]+)\.\w+", text))
    for file in files("xds-protos"):
        package = ".".join(file.parent.parts)
        if file.name.endswith("_pb2.py") and package in packages:
            importlib.import_module(f"{package}.{file.stem}")

    def parse(path):
        return json_format.ParseDict(read_yaml(path), Bootstrap())

    return "Envoy's `Bootstrap`", Bootstrap, paths, PARSE_DICT, parse


def corpus_row(rounds, title, raw, paths, baseline, parse):
    if not paths:
        raise SystemExit(f"OPTPROTO_CORPUS has no files for {title}")
    # One Triton file is a template.
    load, loaders = partial(optproto.load, type=optproto.wrap(raw), allow=["placeholder"]), {}
    for path in map(str, paths):
        # As plain data, since equal messages inside an Any may have different bytes.
        results = {baseline: parse(path), "optproto": load(path).to_proto()}
        require_same(path, {k: json_format.MessageToDict(v) for k, v in results.items()})
        loaders |= {(parse, path): partial(parse, path), (load, path): partial(load, path)}
    best = times_of(loaders, rounds)
    theirs, ours = (sum(best[each, str(path)] for path in paths) for each in (parse, load))
    return [title, len(paths), baseline, f"{theirs * 1e3:.1f}", figure(ours / theirs)]


def times_of(loaders, rounds):
    timers = {key: timeit.Timer(load, timer=time.process_time) for key, load in loaders.items()}
    return best_times(timers, rounds)


def main():
    corpora = {"triton": triton, "envoy": envoy}
    arguments = command_line(__doc__, ["layers", *corpora], rounds=60, has_peers=True)
    if "layers" in arguments.parts:
        compare_layers(arguments.rounds, not arguments.no_peers)
    chosen = [name for name in corpora if name in arguments.parts]
    corpus = os.environ.get("OPTPROTO_CORPUS")
    if chosen and not corpus:
        print(f"Left out, since OPTPROTO_CORPUS is not set: {', '.join(chosen)}.\n")
    elif chosen:
        rows = [corpus_row(arguments.rounds, *corpora[name](Path(corpus))) for name in chosen]
        print_table(["Real files", "Files", "Baseline", "Baseline, ms for all", "optproto"], rows)


if __name__ == "__main__":
    main()
