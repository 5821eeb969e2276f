// Reads job.json, as `optproto convert --standard` writes it, with plain protobuf.
import { readFileSync } from "node:fs";
import { fromJson } from "@bufbuild/protobuf";
import { CompilerOptionsSchema } from "./gen/optproto/tensil/v1/compiler_options_pb.js";

const job = fromJson(CompilerOptionsSchema, JSON.parse(readFileSync("job.json", "utf8")));
console.log(`${job.inputBatchSize} ${job.arch?.arraySize} ${job.printProgress}`);
