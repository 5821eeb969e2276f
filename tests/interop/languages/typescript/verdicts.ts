// Reads a JSON list of messages, and prints what the exported functions make of each.
// The arguments are the generated modules.
import { readFileSync } from "node:fs";

import * as pb from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence as Presence } from "@bufbuild/protobuf/wkt";

import { fingerprint, resolve, validate } from "./rules.js";

const modules = await Promise.all(process.argv.slice(2).map((path) => import(`./${path}`)));
const files: pb.DescFile[] = modules
  .flatMap((module) => Object.values<any>(module))
  .filter((value) => value.kind === "file");
const registry = pb.createRegistry(...files, ...files.flatMap((file) => file.dependencies));
const requiredFields = [...registry]
  .flatMap((type) => (type.kind === "message" ? type.fields : []))
  .filter((field) => field.presence === Presence.LEGACY_REQUIRED);

// protobuf-es has no switch to encode a message that lacks one of proto2's required fields.
function encode(schema: pb.DescMessage, message: pb.Message): string {
  const mark = (presence: Presence) =>
    requiredFields.forEach((f) => Object.assign(f, { presence }));
  mark(Presence.EXPLICIT);
  const data = pb.toBinary(schema, message);
  mark(Presence.LEGACY_REQUIRED);
  return Buffer.from(data).toString("base64");
}

const verdicts = [];
for (const { type, data } of JSON.parse(readFileSync(0, "utf8"))) {
  const schema = registry.getMessage(type)!;
  const message = pb.fromBinary(schema, new Uint8Array(Buffer.from(data, "base64")));
  const errors: string[] = [];
  const attempt = async (name: string, action: () => string | Promise<string>) => {
    try {
      return await action();
    } catch (error) {
      errors.push(`${name}: ${(error as Error).message}`);
      return "";
    }
  };
  verdicts.push({
    resolved: await attempt("resolve", () =>
      encode(schema, resolve(schema, message, { registry })),
    ),
    problems: validate(schema, message, { registry }).map(({ path, message }) => [path, message]),
    fingerprint: await attempt("fingerprint", () => fingerprint(schema, message, { registry })),
    original: encode(schema, message),
    errors,
  });
}
console.log(JSON.stringify(verdicts));
