// Gives messages the defaults, checks and fingerprints that they have in Python.
import { clone, equals, fromBinary, ScalarType, toBinary } from "@bufbuild/protobuf";
import type { DescField, DescMessage, MessageShape, Registry } from "@bufbuild/protobuf";
import { isReflectList, isReflectMap, isReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import type { ReflectMessage } from "@bufbuild/protobuf/reflect";
import { BinaryWriter } from "@bufbuild/protobuf/wire";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import type { Any, Duration } from "@bufbuild/protobuf/wkt";

/** One thing wrong with a message. The path is spelt as in Python: steps[0].name. */
export interface Problem {
  path: string;
  message: string;
}

/** The registry has the types that an Any may hold, and the extensions. */
type Options = { registry?: Registry };

/**
 * A copy that equals what Python decodes: a replaced field's value is in the new field too, and
 * each default is written in. It throws for a type that was not exported.
 */
export function resolve<D extends DescMessage>(
  schema: D,
  message: MessageShape<D>,
  options: Options = {},
): MessageShape<D> {
  const walker = new Walker(options.registry);
  walker.repacks = true;
  return walker.resolved(schema, message).message as MessageShape<D>;
}

/**
 * The resolved message's problems with required, min, max and range. None quotes a value, which
 * may be a secret. A type that was not exported is a problem too.
 */
export function validate<D extends DescMessage>(
  schema: D,
  message: MessageShape<D>,
  options: Options = {},
): Problem[] {
  const walker = new Walker(options.registry);
  try {
    walker.validate(walker.resolved(schema, message), "", false);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    walker.report("", error.message);
  }
  return walker.problems;
}

/** Python's digest. It fails for what it cannot read, such as an unknown field. */
export async function fingerprint<D extends DescMessage>(
  schema: D,
  message: MessageShape<D>,
  options: Options = {},
): Promise<string> {
  const walker = new Walker(options.registry);
  const text = walker.canonicalMessage(walker.resolved(schema, message));
  const bytes = Uint8Array.from(schema.typeName + text, (letter) => letter.charCodeAt(0));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => hex(byte, 2)).join("");
}

/** What holds for one field. */
interface Rule {
  number?: number;
  encoded?: number[]; // The default, as the bytes of a message that has only this field.
  builtIn?: boolean; // The default never changes, so fingerprints leave it out.
  ofOneof?: boolean; // The default is that of its oneof, so any member takes its place.
  replacedBy?: number[]; // The path to the field that takes its place.
  moves?: boolean; // It can hold itself, so a copy would double with each level.
  ifNone?: string; // On the first member of a oneof: the problem if none is set.
  required?: boolean;
  secret?: boolean; // Paths leave out the keys of the maps inside it.
  zeroIsUnset?: boolean; // As in an enum whose 0 is "unspecified", or a field that was replaced.
  closedEnum?: boolean; // A number that the enum lacks is an unknown field.
  low?: number | bigint;
  high?: number | bigint;
  lowOpen?: boolean;
  highOpen?: boolean;
  outside?: string; // The problem with a value that is not between low and high.
}

type Key = string | number | bigint | boolean;
const MAX_NESTED_ANYS = 64;
const CORRUPT = "its bytes are not of the type that it names";

class Unreadable extends Error {}

class Walker {
  problems: Problem[] = [];
  registry: Registry | undefined;
  anys = 0; // How many are open around the current message.
  repacks = false; // Whether an Any gets the bytes of its resolved contents.

  constructor(registry: Registry | undefined) {
    this.registry = registry;
  }

  report(path: string, message: string): void {
    this.problems.push({ path: path.replace(/^\./, ""), message });
  }

  /** Resolves and visits what an Any holds, or else says why it cannot. */
  open(packed: Any, visit: (held: ReflectMessage) => void): string | undefined {
    const name = nameIn(packed);
    const schema = this.registry?.getMessage(name);
    if (!schema) {
      const cause = `an Any holds ${JSON.stringify(name)}; pass a registry that has it`;
      if (TABLE.has(name)) throw new Unreadable(cause); // It has rules, so it cannot just be passed on.
      return cause;
    }
    let held;
    try {
      held = reflect(schema, fromBinary(schema, packed.value));
    } catch {
      return CORRUPT;
    }
    if (++this.anys > MAX_NESTED_ANYS) throw new Unreadable("nested too deeply");
    this.resolve(held);
    visit(held);
    this.anys--;
    return undefined;
  }

  resolved<D extends DescMessage>(schema: D, message: MessageShape<D>): ReflectMessage {
    const m = reflect(schema, clone(schema, message));
    this.resolve(m);
    return m;
  }

  resolve(m: ReflectMessage): void {
    if (this.repacks && isA(m, "Any")) {
      const packed = m.message as Any;
      // One that cannot be opened stays as it is.
      this.open(packed, (held) => (packed.value = toBinary(held.desc, held.message)));
    }
    const fields = fieldsOf(m);
    for (const [field, rule] of fields) {
      if (rule.replacedBy && isSet(m, field, rule)) passOn(m, field, rule.replacedBy);
    }
    for (const [field, rule] of fields) {
      // An unknown field may be the member of a oneof that is set.
      const isTaken = rule.ofOneof ? hasMember(m, field) || this.hasUnknown(m) : isSet(m, field, rule);
      if (rule.encoded && !isTaken) m.set(field, withDefault(m, rule).get(field));
      for (const [, item] of field.message && m.isSet(field) ? valuesIn(m.get(field)) : []) {
        if (isReflectMessage(item)) this.resolve(item);
      }
    }
  }

  hasUnknown(m: ReflectMessage): boolean {
    const hasUnknownNumber = (field: DescField) =>
      m.isSet(field) && valuesIn(m.get(field)).some(([, item]) => isUnknown(item, field));
    return this.extensionsOf(m).includes(undefined) || m.fields.some(hasUnknownNumber);
  }

  validate(m: ReflectMessage, path: string, inSecret: boolean): void {
    const validateHeld = (held: ReflectMessage) => this.validate(held, path, inSecret);
    if (isA(m, "Any") && this.open(m.message as Any, validateHeld) === CORRUPT) {
      this.report(path, CORRUPT);
    }
    if (isBadTime(m)) this.report(path, `is not a valid ${m.desc.name}`);
    const fields = fieldsOf(m);
    for (const [field, rule] of fields) {
      const fieldPath = `${path}.${field.name}`;
      if (!isSet(m, field, rule)) {
        if (rule.required) this.report(fieldPath, "required, but not set");
        // Without presence, a zero has bounds too.
        if (rule.required || rule.zeroIsUnset || hasPresence(field)) continue;
      }
      this.validateField(m, field, fieldPath, inSecret);
    }
    for (const [field, { ifNone }] of fields) {
      if (ifNone && !hasMember(m, field)) this.report(`${path}.${field.oneof!.name}`, ifNone);
    }
    for (const holder of this.extensionsOf(m)) {
      const field = holder?.fields[0];
      if (!holder || !field || !holder.isSet(field)) continue;
      for (const [, item] of valuesIn(holder.get(field))) {
        if (isReflectMessage(item)) this.resolve(item); // Its rules expect its defaults.
      }
      this.validateField(holder, field, `${path}.${field.name}`, inSecret);
    }
  }

  validateField(m: ReflectMessage, field: DescField, path: string, inSecret: boolean): void {
    const rule = ruleOf(field);
    const isSecret = inSecret || !!rule.secret;
    for (const [key, item] of valuesIn(m.get(field))) {
      const itemPath = path + (field.fieldKind === "list" ? `[${key}]` : keyStep(key, isSecret));
      if (rule.outside && !isBadTime(item) && !allows(rule, numberIn(item, field))) {
        this.report(itemPath, rule.outside);
      } else if (isReflectMessage(item)) {
        this.validate(item, itemPath, isSecret);
      }
    }
  }

  /** The text that a fingerprint hashes, with one character for each byte. */
  canonicalMessage(m: ReflectMessage): string {
    const counted = new Map<number, string>();
    for (const holder of this.extensionsOf(m)) {
      if (!holder || holder.getUnknown()) throw cannotCover(`${m.desc} has an unknown field`);
      const field = holder.fields[0]!;
      if (!holder.isSet(field)) continue; // A packed list may be empty.
      counted.set(field.number, this.canonicalField(field, holder.get(field)));
    }
    if (isA(m, "Any")) {
      const packed = m.message as Any;
      let contents = "{}";
      const cause = this.open(packed, (held) => (contents = this.canonicalMessage(held)));
      if (cause && (packed.typeUrl || packed.value.length)) throw new Unreadable(cause);
      return this.canonicalValue(nameIn(packed)) + contents;
    }
    for (const [field, rule] of fieldsOf(m)) {
      if (!isListed(m, field) || (rule.builtIn && isAtDefault(m, field, rule))) continue;
      counted.set(field.number, this.canonicalField(field, m.get(field)));
    }
    const parts = [...counted].sort(([a], [b]) => a - b).map(([no, text]) => `${no}=${text}`);
    return `{${parts.join(";")}}`;
  }

  /**
   * For each unknown number, in order, a message whose only field poses as that extension, since
   * reflection reads only fields; or undefined, if the registry has no such extension.
   */
  extensionsOf(m: ReflectMessage): (ReflectMessage | undefined)[] {
    const numbers = [...new Set(m.getUnknown()?.map((unknown) => unknown.no))];
    return numbers.sort((a, b) => a - b).map((number) => {
      const extension = this.registry?.getExtensionFor(m.desc, number);
      if (!extension) return undefined;
      const pose = { kind: "field", name: `[${extension.typeName}]`, localName: "only" };
      const field = { ...extension, ...pose, parent: m.desc } as DescField;
      const desc = { ...m.desc, fields: [field], members: [field], oneofs: [] };
      const writer = new BinaryWriter();
      for (const { no, wireType, data } of m.getUnknown() ?? []) {
        if (no === number) writer.tag(no, wireType).raw(data);
      }
      return reflect(desc, fromBinary(desc, writer.finish()));
    });
  }

  canonicalField(field: DescField, value: unknown): string {
    const parts = valuesIn(value).map(([key, item]) => {
      if (isUnknown(item, field)) throw cannotCover(`${field} has an unknown number`);
      const text = this.canonicalValue(item, field);
      return field.fieldKind === "map" ? `${this.canonicalValue(key)}=${text}` : text;
    });
    return isReflectList(value) || isReflectMap(value) ? `[${parts.join(",")}]` : parts.join("");
  }

  canonicalValue(value: unknown, field?: DescField): string {
    if (isReflectMessage(value)) return this.canonicalMessage(value);
    if (typeof value === "boolean") return value ? "1" : "0";
    if (typeof value === "string" || value instanceof Uint8Array) {
      const bytes = byteText(value);
      return `${bytes.length}:${bytes}`;
    }
    if (field?.scalar !== ScalarType.FLOAT && field?.scalar !== ScalarType.DOUBLE)
      return `${value}`;
    if (Number.isNaN(value)) return "7ff8000000000000";
    const bits = new DataView(new ArrayBuffer(8));
    bits.setFloat64(0, Number(numberIn(value, field)) + 0); // The sum makes -0 into 0.
    return hex(bits.getBigUint64(0), 16);
  }
}

/** The fields of m's type, in the order of their declaration. */
function fieldsOf(m: ReflectMessage): [DescField, Rule][] {
  const name = m.desc.typeName;
  if (!TABLE.has(name) && m.desc.file.proto.package !== "google.protobuf") {
    throw new Unreadable(`${name} was not exported; name it in \`optproto export\``);
  }
  return m.fields.map((field) => [field, ruleOf(field)]);
}

function ruleOf(field: DescField): Rule {
  return TABLE.get(field.parent.typeName)?.find((rule) => rule.number === field.number) ?? {};
}

/** A field's one value, a list's items, or a map's values in the order of their keys. */
function valuesIn(value: unknown): [Key | undefined, unknown][] {
  if (isReflectList(value)) return [...value.entries()];
  if (!isReflectMap(value)) return [[undefined, value]];
  return ([...value] as [Key, unknown][])
    .map((entry) => ({ entry, rank: typeof entry[0] === "string" ? byteText(entry[0]) : entry[0] }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .map(({ entry }) => entry);
}

function hasPresence(field: DescField): boolean {
  return field.presence !== FeatureSet_FieldPresence.IMPLICIT;
}

/** Without presence, -0 is a zero like any other. */
function isListed(m: ReflectMessage, field: DescField): boolean {
  return m.isSet(field) && (hasPresence(field) || m.get(field) !== 0);
}

function isSet(m: ReflectMessage, field: DescField, rule: Rule): boolean {
  if (!isListed(m, field)) return false;
  const isUnspecified = rule.zeroIsUnset && m.get(field) === 0;
  return !isUnspecified && !(field.enum && isUnknown(m.get(field), field));
}

/** Whether any member of the field's oneof is set. */
function hasMember(m: ReflectMessage, field: DescField): boolean {
  const chosen = m.oneofCase(field.oneof!);
  return !!chosen && !isUnknown(m.get(chosen), chosen);
}

function isUnknown(value: unknown, field: DescField): boolean {
  return typeof value === "number" && !!ruleOf(field).closedEnum && !field.enum?.value[value];
}

/** A message of m's type that has only the rule's field, at its default. */
function withDefault(m: ReflectMessage, rule: Rule): ReflectMessage {
  return reflect(m.desc, fromBinary(m.desc, Uint8Array.from(rule.encoded ?? [])));
}

function isAtDefault(m: ReflectMessage, field: DescField, rule: Rule): boolean {
  const holder = reflect(m.desc);
  holder.set(field, m.get(field));
  return equals(m.desc, holder.message, withDefault(m, rule).message);
}

/** Copies a value to its replacement, unless that or another member of a oneof on the path is set. */
function passOn(m: ReflectMessage, old: DescField, path: number[]): void {
  const fieldIn = (holder: ReflectMessage, step: number) =>
    holder.fields.find((field) => field.number === path[step])!;
  let [holder, field] = [m, old];
  for (const step of path.keys()) {
    if (step > 0) holder = holder.get(field) as ReflectMessage;
    field = fieldIn(holder, step);
    const chosen = field.oneof && holder.oneofCase(field.oneof);
    if (chosen && chosen !== field && (step > 0 || chosen !== old)) return;
  }
  if (isSet(holder, field, ruleOf(field))) return;
  const value = reflect(m.desc, clone(m.desc, m.message)).get(old);
  if (ruleOf(old).moves) m.clear(old);
  for (const step of path.slice(1).keys()) {
    const inner = m.get(fieldIn(m, step)) as ReflectMessage;
    m.set(fieldIn(m, step), inner); // An absent message is not attached until it is set.
    m = inner;
  }
  const target = m.get(field);
  for (const [key, item] of valuesIn(value)) {
    if (isReflectList(target)) target.add(item);
    else if (isReflectMap(target)) target.set(key, item);
    else m.set(field, item);
  }
}

function isA(value: unknown, name: string): boolean {
  return isReflectMessage(value) && value.desc.typeName === `google.protobuf.${name}`;
}

function nameIn(packed: Any): string {
  return packed.typeUrl.slice(packed.typeUrl.lastIndexOf("/") + 1);
}

function isBadTime(value: unknown): boolean {
  if (!isA(value, "Duration") && !isA(value, "Timestamp")) return false;
  const time = (value as ReflectMessage).message as Duration;
  const [seconds, nanos] = [Number(time.seconds), time.nanos];
  return isA(value, "Timestamp") // The years 1 to 9999.
    ? seconds < -62135596800 || seconds >= 253402300800 || nanos < 0 || nanos >= 1e9
    : Math.abs(seconds) > 315576000000 || Math.abs(nanos) >= 1e9 || seconds * nanos < 0;
}

function allows(rule: Rule, number: number | bigint): boolean {
  const { low = -Infinity, high = Infinity } = rule;
  return (
    (rule.lowOpen ? number > low : number >= low) &&
    (rule.highOpen ? number < high : number <= high)
  );
}

/** A number as the wire would carry it, a wrapper's number, or a Duration's nanoseconds. */
function numberIn(value: unknown, field: DescField): number | bigint {
  if (!isReflectMessage(value)) {
    return field.scalar === ScalarType.FLOAT
      ? Math.fround(value as number)
      : (value as number | bigint);
  }
  const first = value.fields[0]!;
  if (!isA(value, "Duration")) return numberIn(value.get(first), first);
  const { seconds, nanos } = value.message as Duration;
  return seconds * 1_000_000_000n + BigInt(nanos);
}

/** A map's key in a path. As in Python, a long one is cut short and an unclear one is quoted. */
function keyStep(key: Key | undefined, isSecret: boolean): string {
  if (key === undefined) return "";
  if (isSecret) return ".<secret>";
  const letters = [...`${key}`];
  const text =
    letters.length > 100 ? `${letters.slice(0, 60).join("")}~${crc32(`${key}`)}` : `${key}`;
  const isOperator = text === "*" || /[+-]$/.test(text);
  if (!isOperator && /^[^\p{C}\p{Z}.[\]'"`\\]+$/u.test(text)) return `.${text}`;
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/(?! )[\p{C}\p{Z}\\']/gu, (letter) => {
    const code = letter.codePointAt(0)!;
    if (letter === "'") return quote === "'" ? "\\'" : letter;
    if ("\\\t\n\r".includes(letter)) return JSON.stringify(letter).slice(1, -1);
    if (code <= 0xff) return `\\x${hex(code, 2)}`;
    return code <= 0xffff ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
  });
  return `.${quote}${escaped}${quote}`;
}

function crc32(text: string): string {
  let sum = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return hex(~sum >>> 0, 8);
}

/** Bytes, or text in UTF-8, with one character for each byte. */
function byteText(value: string | Uint8Array): string {
  const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
  return Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
}

function hex(number: number | bigint, digits: number): string {
  return number.toString(16).padStart(digits, "0");
}

function cannotCover(cause: string): Error {
  return new Unreadable(`${cause}, which a fingerprint cannot cover`);
}

// Each exported type, with the rules of those fields that have any.
const TABLE = new Map<string, Rule[]>([]);
