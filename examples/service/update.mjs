// Changes three values of the worker's deployment, and leaves the rest.
import { call } from "./connect.mjs";

const [address, protoPath] = process.argv.slice(2);
if (!protoPath) {
  console.error("usage: node update.mjs ADDRESS PROTO_PATH");
  process.exit(2);
}

call(address, protoPath, "updateDeployment", {
  deployment: { replicas: 0 },
  // The last two are in the mask but not in the message, which clears the one and removes the other.
  updateMask: { paths: ["replicas", "session.log_device_placement", "labels.stage"] },
});
