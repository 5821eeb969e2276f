// Asks the worker for a Tensil command.
import { call } from "./connect.mjs";

const [address, protoPath, batchSize] = process.argv.slice(2);
// Nine digits fit an int32. protobuf.js would wrap a larger number without a word.
if (!/^-?\d{1,9}$/.test(batchSize ?? "")) {
  console.error("usage: node client.mjs ADDRESS PROTO_PATH BATCH_SIZE");
  process.exit(2);
}

// What is left out, such as printProgress, gets its default at the worker.
const tensil = {
  arch: {
    dataType: "DATA_TYPE_FP16BP8",
    arraySize: 8,
    dram0Depth: 2 ** 20,
    dram1Depth: 2 ** 20,
    localDepth: 8192,
    accumulatorDepth: 2048,
    simdRegistersDepth: 1,
    stride0Depth: 8,
    stride1Depth: 8,
  },
  inputBatchSize: Number(batchSize),
};

call(address, protoPath, "prepare", { tensil });
