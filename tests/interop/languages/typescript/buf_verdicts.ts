// Prints the fields that break a buf.validate rule in each file, as it is and once it is resolved.
import { readFileSync } from "node:fs";

import { fromBinary } from "@bufbuild/protobuf";
import { pathToString } from "@bufbuild/protobuf/reflect";
import { createValidator } from "@bufbuild/protovalidate";

import { ProxySchema } from "./gen/proxy_pb.js";
import { resolve } from "./rules.js";

const validator = createValidator();
const verdicts = process.argv.slice(2).map((file) => {
  const proxy = fromBinary(ProxySchema, readFileSync(file));
  return [proxy, resolve(ProxySchema, proxy)].map((message) => {
    const result = validator.validate(ProxySchema, message);
    if (result.kind === "error") throw result.error;
    return result.violations?.map((violation) => pathToString(violation.field)) ?? [];
  });
});
console.log(JSON.stringify(verdicts));
