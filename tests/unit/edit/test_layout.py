"""What an edit does to the text: each case is a file, some assignments, and the file after them."""

import awkward
import pytest
from awkward import evolved_opt, extended_pb2, known_opt, old_opt  # noqa: F401

from optproto._files.reading import Input
from optproto._tools.edit import revise
from optproto.tensil import CompilerOptions
from optproto.tensorflow import ConfigProto

Tree, Leaf, Known, Old = awkward.Tree, awkward.Leaf, known_opt.Known, old_opt.Old
KNOWN = "'@type': awkward.known.Known\n"
BLUR = "[awkward.extended.Blur.ext]"

YAML = [
    (
        Tree,
        "name: 'a'  # c\nweight: 1e-3\n",
        "name=b weight=0.001",
        "name: 'b'  # c\nweight: 1e-3\n",
    ),
    (Tree, "name: a\nweight: 1\n", "name=010 weight=2", 'name: "010"\nweight: 2\n'),
    (Tree, "weight: 0.5\n", "weight=1e-5", "weight: 1.0e-05\n"),
    (Tree, "name:\n  'a' # c\n", "name=b", "name:\n  'b' # c\n"),
    (Leaf, "# c\n", "size=7", "# c\nsize: 7\n"),
    # Empty values.
    (
        Tree,
        "name:  # c\nleft:  # d\n",
        "name=a left.name=b",
        "name: a  # c\nleft:  # d\n  name: b\n",
    ),
    (Tree, "left: {name: , weight: 1}\n", "left.name=a", "left: {name: a, weight: 1}\n"),
    (Tree, "left: {}  # c\n", "left.name=a", "left:  # c\n  name: a\n"),
    (Tree, "{}\n", "name=a", "name: a\n"),
    # Resets.
    (Tree, "# above\nname: a  # beside\nweight: 1\n", "name=null", "# above\nweight: 1\n"),
    (Tree, "left:  # c\n  name: a\n", "left.name=null", "left: {}  # c\n"),
    (Tree, "name: a\n", "name=null", "{}\n"),
    (
        Tree,
        "children:\n- name: a\n  weight: 1\n",
        "children[0].name=null",
        "children:\n- weight: 1\n",
    ),
    (Tree, "children:\n- name: a\n", "children[0].name=null", "children:\n- {}\n"),
    (
        Tree,
        "children:\n- name: a\n\n  left: {}\n  row: {}\n",
        "children[0].name=null children[0].left=null",
        "children:\n- row: {}\n",
    ),
    (Tree, "children:\n- name: a\n", "children[0]=null", "children: []\n"),
    (Leaf, "tags:\n- a # 1\n- a # 2\n", "tags[0]=null", "tags:\n- a # 2\n"),
    (Leaf, "tags: [a, b, c]\n", "tags[1]=null tags+=d", "tags: [a, c, d]\n"),
    # Blocks of text.
    (Tree, "name: >-  # c\n  a\n  b\nweight: 1\n", "name=x", "name: >-  # c\n  x\nweight: 1\n"),
    (Tree, "name: |+\n  a\n\n", "row={}", "name: |+\n  a\n\nrow: {}\n"),
    (Tree, "name: |\n  a", "row={}", "name: |-\n  a\nrow: {}"),
    (Tree, "name: |\n  a\nrow: {}", "row=null", "name: |\n  a\n"),
    (Tree, "name: |+\n  a\nrow: {}\n\nweight: 1\n", "row=null", "name: |+\n  a\nweight: 1\n"),
    (Tree, "name: a  # c\nrow: {}\n", "name=x\n\n\ny", "name: |-  # c\n  x\n\n\n  y\nrow: {}\n"),
    (Tree, "row: {}\n", "left.name=x\ny\n", "+left:\n  name: |\n    x\n    y\n"),
    (Leaf, "tags:\n- a\n", "tags+=x\ny", "+- |-\n  x\n  y\n"),
    (Tree, "name: a\n   # c\n", "name=x\ny", 'name: "x\\ny"\n   # c\n'),
    (Tree, "left: {name: a}\n", "left.name=x\ny", 'left: {name: "x\\ny"}\n'),
    # Text that would be read as something else.
    (Tree, "presence:\n  data: AA==\n", "presence.data='FP16'", 'presence:\n  data: "FP16"\n'),
    (Leaf, "tags: a\n", "tags[0]=x,y", "tags:\n  - x,y\n"),
    (Tree, "name: a\n", "name=0X1F", 'name: "0X1F"\n'),
    # Neighbours.
    (
        ConfigProto,
        "gpuOptions:\n    allowGrowth: yes\n",
        "graph_options.rewrite_options.remapping=OFF",
        "gpuOptions:\n    allowGrowth: yes\n"
        'graphOptions:\n    rewriteOptions:\n        remapping: "OFF"\n',
    ),
    (
        ConfigProto,
        "allow-soft-placement: on\n",
        "log_device_placement=0",
        "+log-device-placement: false\n",
    ),
    (Tree, "children:\n- name: 'a'\n", "children+={name:\tb}", "+- name: 'b'\n"),
    (Tree, "children:\n  - {name: a}\n", "children+={name:\tb}", "+  - {name: b}\n"),
    (Known, "timeout: 48h\n", "timeout=2880m grace=5m", "+grace: 300s\n"),
    (Known, KNOWN, "grace=5m", "+grace: 5m\n"),
    (Leaf, "size: 1\n", "speed=slow", "+speed: SPEED_SLOW\n"),
    (Leaf, "'@type': Leaf\nspeed: fast\n", "speed=SPEED_SLOW", "'@type': Leaf\nspeed: slow\n"),
    # Dotted keys and short forms.
    (Tree, "left.name: a\nrow: {}\n", "left.row={}", "left.name: a\nleft.row: {}\nrow: {}\n"),
    (Tree, "left.name: a\n", "left.name=null", "left: {}\n"),
    (CompilerOptions, "arch: pynqz1\n", "arch.array_size=16", "+arch.array_size: 16\n"),
    (CompilerOptions, "arch: pynqz1 # c\n", "arch=zcu104", "arch: zcu104 # c\n"),
    # Aliases.
    (
        Tree,
        "weight: &n 1\nrow: {leaves: [{size: *n}]}\n",
        "weight=0.5",
        "weight: &n 0.5\nrow: {leaves: [{size: 1}]}\n",
    ),
    (
        Tree,
        "name: &n a\nleft:\n  name: *n # c\n",
        "left.name=b",
        "name: &n a\nleft:\n  name: b # c\n",
    ),
    (
        Tree,
        "left: &d {name: a}\nchildren:\n- *d\n- <<: *d\n",
        "left.name=b children[*].name=b",
        "left: &d {name: b}\nchildren:\n- *d\n- <<: *d\n",
    ),
    (Tree, "left: &d {name: a}\nchildren:\n- <<: *d\n", "children[0].name=b", "+  name: b\n"),
    (Tree, "left: &d {name: a}\nchildren:\n- <<: *d\n", "children[0].name=null", "+  name: null\n"),
    (
        Tree,
        "left: &d\n  name: a\nchildren:\n- *d\n",
        "children[0].row={}",
        "left: &d\n  name: a\nchildren:\n- name: a\n  row: {}\n",
    ),
    (
        Tree,
        "left: &d {name: a} # 1\nchildren:\n- *d # 2\n- <<: *d\n  row: {}\n",
        "left.name=b",
        "left: &d {name: b} # 1\nchildren:\n- # 2\n  name: a\n- <<: {name: a}\n  row: {}\n",
    ),
    (
        Tree,
        "name: &n 'a'\nleft: &d {}\nchildren: [*d, {name: *n}]\n",
        "left=null",
        "name: &n 'a'\nchildren: [{}, {name: *n}]\n",
    ),
    # Any, plain data, extensions and replaced fields.
    (
        Known,
        "plugin:\n  '@type': type.googleapis.com/awkward.Leaf\n  size: 1 # c\n",
        "plugin.size=2",
        "plugin:\n  '@type': type.googleapis.com/awkward.Leaf\n  size: 2 # c\n",
    ),
    (Known, "extra:\n  a: [1, x] # c\n", "extra.a[0]=2", "extra:\n  a: [2, x] # c\n"),
    (Old, "name: a\n", f"{BLUR}.radius=2", f'+"{BLUR}":\n  radius: 2\n'),
    (
        evolved_opt.Train,
        "keep_last: 5 # c\nbs: 3\n",
        "checkpoint.keep=6 batch_size=4",
        "keep_last: 6 # c\nbs: 4\n",
    ),
]
TEXT = [
    (
        Tree,
        'name: "a\\n" # c\n      "b"\n',
        "name=a\nx\ny",
        'name: "a\\n" # c\n      "x\\n"\n      "y"\n',
    ),
    (
        Tree,
        "name:\n  'one,'\n  'two,'\n  '3'\n",
        "name=one,2,3",
        "name:\n  'one,'\n  '2,'\n  '3'\n",
    ),
    (Tree, "name:\n  'a'\n  'b'\n", "name=" + "x" * 50, f"name:\n  '{'x' * 40}'\n  '{'x' * 10}'\n"),
    (
        Leaf,
        '# Tuned.\nsize: 8  # more fails\ntags: ["a", "b"]\n# on: true\n',
        "size=16 tags+=c",
        '# Tuned.\nsize: 16  # more fails\ntags: ["a", "b", "c"]\n# on: true\n',
    ),
    (Leaf, "size: 0x10 on: t", "size=16 on=true", "size: 0x10 on: t"),
    (Leaf, "size : 1\n", "on=false", "+on : false\n"),
    (
        Leaf,
        "tags: 'a'\nsize: 1\ntags: 'b' # c\non: true\n",
        "tags+=it's",
        "tags: 'a'\nsize: 1\ntags: 'b' # c\ntags: 'it\\'s'\non: true\n",
    ),
    (
        Leaf,
        "tags: 'a'\nsize: 1\ntags: ['b', 'c']\n",
        "tags[1]=x tags[0]=null",
        "size: 1\ntags: ['x', 'c']\n",
    ),
    (
        Tree,
        "name: 'a' 'b'; left <name:'x'>",
        "name=z left.name=null row={}",
        "name: 'z'; left <>; row {}",
    ),
    (Tree, "left {\n  name: 'a' # c\n}\n", "left.name=null", "left {}\n"),
    (Tree, "left {\n  # c\n  name: 'a'\n}\n", "left.name=null", "left {\n  # c\n}\n"),
    (
        Tree,
        "left {\n  name: 'a',\n  row {}\n}\n",
        "left.weight=1",
        "left {\n  name: 'a',\n  row {},\n  weight: 1.0\n}\n",
    ),
    (
        Tree,
        "name: 'a'\n\nchildren: <\n    name: 'a'\n>\n",
        "children+={name:\tb}",
        "+\nchildren: <\n    name: 'b'\n>\n",
    ),
    (
        Tree,
        "children [ {\n  name: 'a'\n} ]\n",
        "children+={name:\tb}",
        "children [ {\n  name: 'a'\n}, {\n  name: 'b'\n} ]\n",
    ),
    (
        Old,
        'name: "a"\ncounts { key: "a" value: 1 }\n',
        "counts.b=2",
        '+counts { key: "b" value: 2 }\n',
    ),
    (
        Old,
        'name: "a"\ncounts { key: "a" }\n',
        "counts.a=2",
        'name: "a"\ncounts { key: "a" value: 2 }\n',
    ),
    (Old, 'name: "a"\ncounts { key: "a" }\ncounts { key: "a" }\n', "counts.a=null", 'name: "a"\n'),
    (Old, 'name: "a"\n', "part+={id:\t1}", "+Part {\n  id: 1\n}\n"),
    (
        Old,
        f'name: "a"\n{BLUR} {{ radius: 1 }}\n',
        f"{BLUR}.radius=2",
        f'name: "a"\n{BLUR} {{ radius: 2 }}\n',
    ),
    (Old, 'name: "a"\n', "[awkward.extended.notes]+=é", '+[awkward.extended.notes]: "é"\n'),
    (Known, "timeout { seconds: 1 } # c\n", "timeout=1m", "timeout { seconds: 60 } # c\n"),
    (
        Known,
        "plugin { [type.googleapis.com/awkward.Leaf] { size: 1 } }",
        "plugin.size=2",
        "plugin { [type.googleapis.com/awkward.Leaf] { size: 2 } }",
    ),
]
TOML = [
    (Tree, "# Of left.\n[left]\n", "name=a", 'name = "a"\n\n# Of left.\n[left]\n'),
    (
        Tree,
        "#:schema s\n# Of left.\n[left]\n",
        "name=a",
        '#:schema s\nname = "a"\n\n# Of left.\n[left]\n',
    ),
    (Tree, "# Copyright\n[left]\n", "name=a", '# Copyright\nname = "a"\n\n[left]\n'),
    (
        Tree,
        "name = 'a' # c\n\n[left]\n",
        "name=b weight=1",
        "name = 'b' # c\nweight = 1.0\n\n[left]\n",
    ),
    (
        Tree,
        "left.name = 'a'\nweight = 1\n",
        "left.weight=2",
        "left.name = 'a'\nleft.weight = 2.0\nweight = 1\n",
    ),
    (Tree, "left.name = 'a'\n", "left.name=null", "left = {}\n"),
    (Tree, "[left]\nname = 'a'\n", "left.name=null", "[left]\n"),
    (Tree, "left = { name = 'a' }\n", "left.weight=1", "left = { name = 'a', weight = 1.0 }\n"),
    (Tree, "left = {left.name = 'a'}\n", "left.left.name=b", "left = {left.name = 'b'}\n"),
    (
        Tree,
        "# c\n\n[left.row]\n",
        "name=a left.name=b",
        '# c\n\nname = "a"\n\n[left]\nname = "b"\n\n[left.row]\n',
    ),
    (
        Tree,
        "[[children]]\nname = 'a'\n\n[left]\n\n"
        "[[children]]\nname = 'b'\n\n[row]\n\n[children.row]\n",
        "children[0].name=z children[1]=null children+={name:\tc}",
        "[[children]]\nname = 'z'\n\n[[children]]\nname = 'c'\n\n[left]\n\n[row]\n",
    ),
    (
        Tree,
        "[[children]]\n\n[[children]]\nname = 'b'\n",
        "children=[{weight:\t1,children:\t[{}]}]",
        "[[children]]\nweight = 1.0\n\n[[children.children]]\n",
    ),
    (Tree, "name = 'a'\n\n[[children]]\n", "children[0]=null", "name = 'a'\nchildren = []\n"),
    (Leaf, "tags = [\n  'a', # c\n]\n", "tags+=b", "tags = [\n  'a', # c\n  'b',\n]\n"),
    (
        Known,
        "start = 2030-01-01T00:00:00Z",
        "start=2031-01-01T00:00:00Z",
        "start = 2031-01-01T00:00:00Z",
    ),
    (Old, "name = 'a'\n", f"{BLUR}.radius=2", f'+\n["{BLUR}"]\nradius = 2\n'),
]
JSON = [
    (Tree, '{"name":"a"}', "left.name=b", '{"name":"a","left":{"name":"b"}}'),
    (
        Tree,
        '{\n\t"name": "a"\n}\n',
        "left.name=b",
        '{\n\t"name": "a",\n\t"left": {\n\t\t"name": "b"\n\t}\n}\n',
    ),
    (Tree, '{\n  "name": "a",\n  "weight": 1\n}\n', "weight=null", '{\n  "name": "a"\n}\n'),
    (Tree, '{ "name": "a"\n, "weight": 1\n}\n', "name=null", '{\n"weight": 1\n}\n'),
    (Tree, "", "name=a", '{\n  "name": "a"\n}\n'),
    (Known, '{"wide": "1"}', "wide=2", '{"wide": "2"}'),
    (ConfigProto, "{}", "log_device_placement=true", '{\n  "logDevicePlacement": true\n}'),
    (Old, '{"name": "a"}', f"{BLUR}.radius=2", f'{{"name": "a", "{BLUR}": {{"radius": 2}}}}'),
]
CASES = [
    (format, *case)
    for format, cases in {"yaml": YAML, "text": TEXT, "toml": TOML, "json": JSON}.items()
    for case in cases
]


def edited(format, cls, data, assignments):
    changes = assignments.split(" ")
    return revise(Input("file", format, data), changes, cls, warn=lambda doubts: None).new


@pytest.mark.parametrize(("format", "cls", "before", "assignments", "after"), CASES)
def test_only_the_change_shows(format, cls, before, assignments, after):
    """A result that starts with + is what the file gains at its end."""
    after = before + after[1:] if after.startswith("+") else after
    assert edited(format, cls, before.encode(), assignments).decode() == after
    if "\n" in before:
        old, new = (text.replace("\n", "\r\n").encode("utf-8-sig") for text in (before, after))
        assert edited(format, cls, old, assignments) == new


@pytest.mark.parametrize(
    ("format", "before", "after"),
    [
        ("yaml", "size: 1 # c\ron: true\r", "on: true\rtags:\r  - a\r"),
        ("text", "size: 1 # c\ron: true\r", 'on: true\rtags: "a"\r'),
        ("yaml", "size: 1\non: true\r\n", "on: true\r\ntags:\r\n  - a\r\n"),
    ],
)
def test_new_lines_end_as_the_one_before_them(format, before, after):
    assert edited(format, Leaf, before.encode(), "size=null tags=[a]").decode() == after
