"""Options as a person might have typed them: laid out at random, with comments everywhere."""

import json
import re

from google.protobuf import text_encoding
from support.schemas import class_from

import optproto
from optproto._model import AnyKind, EnumKind, ListField, MapField

_DEFAULT = 'options {{ [optproto.v1.field] {{ default: "{}" }} }}'.format
# Its `tls` fields are always there.
Job = optproto.wrap(
    class_from(
        f"""
        name: "edited.proto" package: "edited" syntax: "proto2"
        message_type {{
          name: "Tls"
          field {{ name: "verify" number: 1 type: TYPE_BOOL {_DEFAULT("true")} }}
          field {{ name: "ca" number: 2 type: TYPE_STRING }}
        }}
        message_type {{
          name: "Job"
          field {{ name: "replicas" number: 1 type: TYPE_INT32 {_DEFAULT(2)} }}
          field {{ name: "tls" number: 2 type_name: ".edited.Tls" }}
          field {{ name: "steps" number: 3 type_name: ".edited.Job" label: LABEL_REPEATED }}
          field {{ name: "plugin" number: 4 type_name: ".google.protobuf.Any" }}
        }}
        """,
        "edited.Job",
    )
)


class Layout:
    """`comments` says for each comment the path whose removal may take it along."""

    def __init__(self, random):
        self.random, self.comments = random, {}
        self.is_sparse = self.chance(0.7)
        self.step = random.choice(["  ", "    "])

    def chance(self, share):
        return self.random.random() < share

    def comment(self, path, share=0.3):
        if not self.chance(share):
            return ""
        self.comments[text := f"# note {len(self.comments)}: {{ [a, 'b"] = path
        return text

    def above(self, path, indent):
        blank, comment = "\n" * self.chance(0.1), self.comment(path, 0.2)
        return blank + (f"{indent}{comment}\n" if comment else "")

    def beside(self, path):
        comment = self.comment(path)
        return f"  {comment}\n" if comment else "\n"

    def brackets(self, marks, parts, path, indent, comma=",", may_end_with_comma=False):
        """Each part is a path, and a function from the indentation to its text."""
        last = comma * (may_end_with_comma and self.chance(0.3))
        if indent is None or self.chance(0.4):
            padding = self.random.choice(["", " "])
            inner = indent if self.chance(0.3) else None
            texts = f"{comma} ".join(write(inner) for _, write in parts)
            return f"{marks[0]}{padding}{texts}{last * bool(parts)}{padding}{marks[1]}"
        text, inner = marks[0] + self.beside(path), indent + self.step
        for index, (its_path, write) in enumerate(parts):
            text += self.above(path, inner) + inner + write(inner)
            text += (comma if index + 1 < len(parts) else last) + self.beside(its_path)
        return text + self.above(path, inner) + indent + marks[1]

    def parts(self, value, path):
        steps = value.items() if isinstance(value, dict) else enumerate(value)
        return [((*path, step), step, inner) for step, inner in steps]

    def flow(self, value, path, indent):
        if not isinstance(value, (dict, list)):
            return self.scalar(value)

        def writer(its_path, step, inner):
            key = "" if isinstance(value, list) else self.key(step) + self.colon
            return its_path, lambda indent: key + self.flow(inner, its_path, indent)

        parts = [writer(*part) for part in self.parts(value, path)]
        return self.enclosed(parts, isinstance(value, list), path, indent)

    def enclosed(self, parts, is_list, path, indent):
        return self.brackets("[]" if is_list else "{}", parts, path, indent)

    def scalar(self, value):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

    def key(self, key):
        return (
            key if key.isidentifier() and key.isascii() and self.chance(0.9) else self.scalar(key)
        )


class Json(Layout):
    colon = ": "

    def comment(self, path, share=0):
        return ""

    def key(self, key):
        return self.scalar(key)

    def write(self, document):
        return self.flow(document, (), "") + "\n"


class Yaml(Layout):
    colon = ": "

    def enclosed(self, parts, is_list, path, indent):
        return self.brackets("[]" if is_list else "{}", parts, path, indent, ",", True)

    def scalar(self, value):
        if isinstance(value, str) and value.isprintable():
            if value.isalpha() and value.lower() not in ("null", "none", "true", "false"):
                return self.random.choice([value, value, f"'{value}'", f'"{value}"'])
            if self.chance(0.3):
                return "'" + value.replace("'", "''") + "'"
        text = json.dumps(value, ensure_ascii=False)
        return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)

    def write(self, document):
        if not document or self.chance(0.05):
            return self.flow(document, (), "") + "\n"
        self.anchors = {}
        return "---\n" * self.chance(0.2) + self.block(document, (), "")

    def entries(self, value, path):
        """At the top, where every key is a field, some reach in with a dot."""
        for its_path, step, inner in self.parts(value, path):
            has_names = isinstance(inner, dict) and inner and all(map(str.isidentifier, inner))
            if has_names and not path and self.chance(0.2):
                yield from ((p, f"{step}.{k}", v) for p, k, v in self.parts(inner, its_path))
            else:
                yield its_path, step, inner

    def block(self, value, path, indent, is_beside_dash=False):
        text = ""
        may_merge = isinstance(value, dict)
        for its_path, step, inner in self.entries(value, path):
            if text or not is_beside_dash:
                text += self.above(path, indent) + indent
            is_item = isinstance(value, list)
            if may_merge and isinstance(inner, (int, str)) and self.chance(0.05):
                text += f"<<: {self.flow({step: inner}, path, None)}{self.beside(path)}"
                may_merge = False
                continue
            text += "-" if is_item else self.key(step) + ":"
            if repr(inner) in self.anchors and self.chance(0.5):
                text += f" *{self.anchors[repr(inner)]}{self.beside(its_path)}"
                continue
            if inner and self.chance(0.3):
                self.anchors[repr(inner)] = anchor = f"a{self.random.randrange(10**9)}"
                text += f" &{anchor}"
                is_item = False
            if isinstance(inner, (dict, list)) and inner and self.chance(0.8):
                is_flush = isinstance(inner, list) and isinstance(value, dict) and self.chance(0.5)
                if is_item and self.chance(0.9):
                    text += " " + self.block(inner, its_path, indent + "  ", True)
                else:
                    deeper = indent + self.step * (not is_flush)
                    text += self.beside(its_path) + self.block(inner, its_path, deeper)
            elif inner in ("a\nb", "a\n", "word") and self.chance(0.7):
                text += " |" + "-" * (inner[-1] != "\n") + self.beside(its_path)
                text += "".join(f"{indent}      {line}\n" for line in inner.splitlines())
            elif inner == "a\n\n" and self.chance(0.7):
                text += f" |+\n{indent}      a\n\n"
            else:
                text += " " + self.flow(inner, its_path, indent + " ") + self.beside(its_path)
        return text


class Toml(Layout):
    colon = " = "

    def enclosed(self, parts, is_list, path, indent):
        if is_list:
            return self.brackets("[]", parts, path, indent, ",", True)
        return self.brackets("{}", parts, path, None)

    def scalar(self, value):
        if isinstance(value, str) and value.isprintable() and "'" not in value and self.chance(0.3):
            return f"'{value}'"
        return super().scalar(value)

    def write(self, document):
        pairs, tables = self.table(document, (), [], "")
        return pairs + "".join(tables)

    def table(self, value, path, header, prefix):
        """The text of its keys, and that of each table under it."""
        pairs, runs = "", []
        for its_path, step, inner in self.parts(value, path):
            key = self.key(step)
            names = [*header, key]
            is_tables = isinstance(inner, list) and inner and all(type(i) is dict for i in inner)
            if is_tables and self.chance(0.8):
                items = self.parts(inner, its_path)
                runs.append(["".join(self.section(item, p, names, "[[")) for p, _, item in items])
            elif isinstance(inner, dict) and self.chance(0.6):
                runs.append(self.section(inner, its_path, names, "["))
            elif isinstance(inner, dict) and inner and self.chance(0.6):
                more, tables = self.table(inner, its_path, names, f"{prefix}{key}.")
                pairs += more
                runs.append(tables)
            else:
                pairs += f"{self.above(path, '')}{prefix}{key} = {self.flow(inner, its_path, '')}"
                pairs += self.beside(its_path)
        tables = []
        while runs := [run for run in runs if run]:  # The parts of a table may lie apart.
            tables.append(self.random.choice(runs).pop(0))
        return pairs, tables

    def section(self, value, path, names, opener):
        pairs, tables = self.table(value, path, names, "")
        if opener == "[" and tables and not pairs and self.chance(0.7):
            return tables
        header = f"{opener}{'.'.join(names)}{']' * len(opener)}"
        return [f"\n{self.above(path[:-1], '')}{header}{self.beside(path)}{pairs}", *tables]


class Text(Layout):
    def write(self, options):
        parts = self.fields(options._schema, options._pb, ())
        lines = (self.above((), "") + write("") + self.beside(path) for path, write in parts)
        return "".join(lines)

    def fields(self, schema, message, path):
        if isinstance(schema.kind, AnyKind) and (held := schema.kind.unpack(message)):
            return [self.entry(f"[{message.type_url}]", path, self.message(*held, path), True)]
        runs = []
        for descriptor, raw in message.ListFields():
            field = schema.by_descriptor[descriptor]
            if self.is_sparse and field.is_default(raw):
                continue
            its_path = path if schema.is_well_known else (*path, field.name)
            if isinstance(field, MapField):
                items = [self.map_entry(field, key, raw[key], its_path) for key in sorted(raw)]
            elif isinstance(field, ListField):
                paths = [(*its_path, index) for index in range(len(raw))]
                items = [(p, self.value(field.kind, i, p)) for p, i in zip(paths, raw, strict=True)]
            else:
                items = [(its_path, self.value(field.kind, raw, its_path))]
            is_message = bool(field.schema) or isinstance(field, MapField)
            if isinstance(field, (ListField, MapField)) and self.chance(0.5):
                items = [(its_path, self.listed(items, its_path))]
            runs.append([self.entry(field.name, *item, is_message) for item in items])
        parts = []
        while runs := [run for run in runs if run]:  # A field's entries may lie apart.
            parts.append((self.random.choice(runs) if self.chance(0.3) else runs[0]).pop(0))
        return parts

    def entry(self, key, path, write, is_message):
        colon = self.random.choice([": ", ": ", " : ", " " if is_message else ":"])
        return path, lambda indent: key + colon + write(indent)

    def listed(self, items, path):
        return lambda indent: self.brackets("[]", items, path, indent)

    def enclose(self, parts, path):
        marks, comma = (
            self.random.choice(["{}", "{}", "<>"]),
            self.random.choice(["", "", ",", ";"]),
        )
        return lambda indent: self.brackets(marks, parts, path, indent, comma, True)

    def message(self, schema, message, path):
        return self.enclose(self.fields(schema, message, path), path)

    def map_entry(self, field, key, raw, outer):
        path = (*outer, key if isinstance(key, str) else str(key).lower())
        parts = [
            self.entry("key", path, self.value(field.key_kind, key, path), False),
            self.entry("value", path, self.value(field.kind, raw, path), bool(field.schema)),
        ]
        return path, self.enclose(parts, path)

    def value(self, kind, raw, path):
        if kind.schema:
            return self.message(kind.schema, raw, path)
        if isinstance(raw, (str, bytes)):
            quote = self.random.choice('""\'')
            data = raw.encode() if isinstance(raw, str) else raw
            cut = self.random.randint(0, len(data))
            pieces = [data[:cut], data[cut:]] if self.chance(0.2) else [data]
            text = "\n  ".join(quote + text_encoding.CEscape(x, False) + quote for x in pieces)
        elif isinstance(kind, EnumKind):
            text = kind.proto_names[raw]
        else:
            text = str(raw).lower()
        return lambda indent: text


def without_defaults(schema, message, data):
    """From the plain form of a message, removes the keys that are at their default."""
    for descriptor, raw in message.ListFields():
        field = schema.by_descriptor[descriptor]
        if field.is_default(raw):
            data.pop(field.key, None)
        elif field.kind.has_fields:
            for (_, *step), inner in (
                field.items(message) if not isinstance(field, MapField) else ()
            ):
                if isinstance(plain := data[field.key][step[0]] if step else data[field.key], dict):
                    without_defaults(field.schema, inner, plain)
    return data


def laid_out(options, format, random):
    """The text, and its comments."""
    layout = {"json": Json, "yaml": Yaml, "toml": Toml, "text": Text}[format](random)
    if format == "text":
        text = layout.write(options)
    else:
        named = {"@type": options._schema.short_name} if random.random() < 0.5 else {}
        data = json.loads(json.dumps(options.to_dict()))
        if layout.is_sparse:
            without_defaults(options._schema, options._pb, data)
        text = layout.write(named | data)
    # A blank line after a `|+` block would be part of its text.
    text = re.sub(r"(\|\+\n +a\n\n)\n+", r"\1", text)
    if random.random() < 0.2 and not text.endswith(("      a\n", "      a\n\n")):
        text = text.removesuffix("\n")
    return text.replace("\n", random.choice(["\n", "\n", "\r\n"])), layout.comments
