// Calls the worker, with nothing of optproto but its .proto files.
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

// Prints the answer as JSON, or the refusal.
export function call(address, protoPath, method, request) {
  const here = fileURLToPath(new URL(".", import.meta.url));
  const definition = protoLoader.loadSync("worker.proto", { includeDirs: [here, protoPath] });
  const { Worker } = grpc.loadPackageDefinition(definition).example.v1;

  // gRPC would send even a loopback call through $http_proxy.
  const channelOptions = { "grpc.enable_http_proxy": 0 };
  const worker = new Worker(address, grpc.credentials.createInsecure(), channelOptions);
  worker[method](request, { deadline: Date.now() + 30_000 }, (error, response) => {
    worker.close();
    if (error) {
      console.error(`${grpc.status[error.code]}\n${error.details}`);
      process.exitCode = 1;
    } else {
      console.log(JSON.stringify(response, null, 2));
    }
  });
}
