// Asks the worker for a Tensil command, with nothing of optproto but its .proto files.
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const [address, protoPath, batchSize] = process.argv.slice(2);
// Nine digits fit an int32. protobuf.js would wrap a larger number without a word.
if (!/^-?\d{1,9}$/.test(batchSize ?? "")) {
  console.error("usage: node client.mjs ADDRESS PROTO_PATH BATCH_SIZE");
  process.exit(2);
}

const here = fileURLToPath(new URL(".", import.meta.url));
const definition = protoLoader.loadSync("worker.proto", { includeDirs: [here, protoPath] });
const { Worker } = grpc.loadPackageDefinition(definition).example.v1;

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

// gRPC would send even a loopback call through $http_proxy.
const channelOptions = { "grpc.enable_http_proxy": 0 };
const worker = new Worker(address, grpc.credentials.createInsecure(), channelOptions);
worker.prepare({ tensil }, { deadline: Date.now() + 30_000 }, (error, response) => {
  worker.close();
  if (error) {
    console.error(`${grpc.status[error.code]}\n${error.details}`);
    process.exitCode = 1;
  } else {
    console.log(JSON.stringify(response, null, 2));
  }
});
