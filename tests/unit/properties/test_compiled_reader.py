"""The compiled readers give the same values and findings as the general one."""

import copy
import json
import math
import random
import warnings
from functools import partial

import awkward
import pytest
import tomli_w
import yaml
from awkward import choices_opt, evolved_opt, known_opt, secret_opt
from hypothesis import given
from hypothesis import strategies as st
from support.random_schemas import random_schema, sparse_message
from support.strategies import EVERY_CLASS, class_id, instances, seeded

import optproto
from optproto._files.reading import Input, analyse
from optproto._layers import compiled

ODD_VALUES = [
    *(None, True, 0, -1, 7, 2**70, 0.0, 1.5, 1e308, math.inf, math.nan),
    *("", "7", "1.10", "é", "None", "${A}", "<secret>", "a, b", "sgd", "D:\train", "\ud800"),
    *("STRATEGY_UNSPECIFIED", "SPEED_SLOW", "OPTIMIZER_HEAVY_BALL"),
    *([], [None], ["a", 1], [{}], {}, {"a": None}, {"size": 1}, {"@type": "awkward.Leaf"}),
]


def mappings_in(data):
    if isinstance(data, dict):
        yield data
    for item in data.values() if isinstance(data, dict) else data if type(data) is list else ():
        yield from mappings_in(item)


def damaged(rng, document, schema):
    document = copy.deepcopy(document)
    for _ in range(rng.choice([0, 1, 1, 2])):
        mapping = rng.choice([*mappings_in(document)])
        owner = rng.choice([schema, *schema.held_types])
        others = [*map(str, owner.spellings), *owner.choices, "@type", "$schema", "a.b", "unknown"]
        key = rng.choice([*mapping] if mapping and rng.random() < 0.6 else others)
        mapping[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return document


def outcome(read):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = read().to_proto().SerializePartialToString(deterministic=True)
        except optproto.OptionsError as error:
            result = [(each, each.code, each.column) for each in error.problems]
    return result, [str(each.message) for each in caught]


def readings(rng, cls, base, document):
    keywords = {"ignore_unknown": rng.random() < 0.3}
    text = json.dumps(document)
    yield partial(cls.from_dict, document, **keywords)
    yield partial(cls.from_json, text, **keywords)
    if document:  # A key that comes twice.
        yield partial(cls.from_json, f"{text[:-1]}, {text[1:]}", **keywords)
    texts = {"json": text, "yaml": yaml.safe_dump(document)}
    if "null" not in text:
        texts["toml"] = tomli_w.dumps(json.loads(text))
    for format, layer in texts.items():
        below = [Input("base", "json", json.dumps(base))] * (rng.random() < 0.5)
        inputs = [*below, Input("file", format, layer)]
        yield lambda inputs=inputs: analyse(inputs, cls, **keywords).result()


def check(rng, one, other):
    cls = type(one)
    documents = [rng.choice([x.to_dict(), json.loads(x.to_json())]) for x in (one, other)]
    for _ in range(4):
        document = damaged(rng, documents[1], cls._schema)
        for read in readings(rng, cls, documents[0], document):
            with pytest.MonkeyPatch.context() as patch:
                kept = compiled.readers.copy()
                compiled.readers.clear()
                patch.setattr(compiled, "READS_BEFORE_COMPILING", math.inf)
                general = outcome(read)
                compiled.readers.update(kept)
                patch.setattr(compiled, "READS_BEFORE_COMPILING", 0)
                assert outcome(read) == general, document
    assert cls._schema in compiled.readers


@pytest.mark.parametrize("cls", EVERY_CLASS, ids=class_id)
@seeded(3)
@given(data=st.data(), seed=st.integers())
def test_on_every_class(cls, data, seed):
    check(random.Random(seed), data.draw(instances(cls)), data.draw(instances(cls)))


@pytest.mark.parametrize(
    "options",
    [
        evolved_opt.Train(batch_size=2, stages=[evolved_opt.Train(fallbacks=["MOMENTUM"])]),
        evolved_opt.Tuning(lr=0.5, dropout=0.05, betas=[0.5], waits={"a": "1s"}),
        secret_opt.Vault(login=secret_opt.Login(user="u"), tokens=["t"], pin=99, key=b"k"),
        known_opt.Known(plugin=awkward.Leaf(), extra={"a": [1]}, limits={"a": "1s"}),
        choices_opt.Run(later=[choices_opt.Stage(sgd=choices_opt.Sgd(), steps=1)]),
    ],
    ids=lambda options: type(options).__name__,
)
def test_on_rules_that_need_care(options):
    for seed in range(25):
        check(random.Random(seed), type(options)() if seed % 2 else options, options)


def test_on_random_schemas():
    for seed in range(40):
        raw, _ = random_schema(rng := random.Random(seed))
        check(rng, *(optproto.wrap(raw).from_proto(sparse_message(rng, raw())) for _ in "ab"))


def test_an_iterator_is_not_used_up_before_the_general_reader_needs_it(monkeypatch):
    monkeypatch.setattr(compiled, "READS_BEFORE_COMPILING", 0)
    assert awkward.Leaf.from_dict({"tags": iter("ab"), "SIZE": 1}).tags == ("a", "b")


def test_a_compiled_reader_keeps_the_limit_on_depth(monkeypatch):
    monkeypatch.setattr(compiled, "READS_BEFORE_COMPILING", 0)
    document = {}
    for _ in range(63):
        document = {"left": document}
    assert awkward.Tree.from_dict(document).has("left")
    with pytest.raises(optproto.OptionsError, match="nested more than 64 levels"):
        awkward.Tree.from_dict({"left": document})
