// Reads each case in every form from the folder IN, checks it, changes it, and writes it in
// every form to OUT/<form that was read>.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import * as pb from "@bufbuild/protobuf";
import { AnySchema, anyPack, anyUnpack } from "@bufbuild/protobuf/wkt";

import * as armnn from "./gen/optproto/armnn/v1/delegate_options_pb.js";
import * as lamp from "./gen/optproto/lamp/v1/sten_options_pb.js";
import { DataType } from "./gen/optproto/tensil/v1/architecture_pb.js";
import * as tensil from "./gen/optproto/tensil/v1/compiler_options_pb.js";
import * as tf from "./gen/optproto/tensorflow/v1/function_spec_pb.js";
import { InstantiateOptionsSchema } from "./gen/optproto/tensorflow/v1/instantiate_options_pb.js";

const FORMS = ["pb", "json", "binpb", "any.json"];
const TEXT = "größe/模型/🙂";
const [inFolder, outFolder] = process.argv.slice(2);

const isAny = (form: string) => form === "binpb" || form === "any.json";

function decode<D extends pb.DescMessage>(form: string, data: Buffer, schema: D) {
  const parse = <T extends pb.DescMessage>(target: T) =>
    form.endsWith("json")
      ? pb.fromJsonString(target, data.toString(), { registry: pb.createRegistry(schema) })
      : pb.fromBinary(target, new Uint8Array(data));
  return isAny(form) ? anyUnpack(parse(AnySchema), schema)! : parse(schema);
}

function encode<D extends pb.DescMessage>(form: string, options: pb.MessageShape<D>, schema: D) {
  const print = <T extends pb.DescMessage>(source: T, message: pb.MessageShape<T>) =>
    form.endsWith("json")
      ? pb.toJsonString(source, message, { registry: pb.createRegistry(schema) })
      : pb.toBinary(source, message);
  return isAny(form) ? print(AnySchema, anyPack(schema, options)) : print(schema, options);
}

function exchange<D extends pb.DescMessage>(
  name: string,
  schema: D,
  checkAndChange: (options: pb.MessageShape<D>) => void,
) {
  for (const from of FORMS) {
    const file = `${name}.${from}`;
    try {
      const options = decode(from, readFileSync(join(inFolder, file)), schema);
      checkAndChange(options);
      for (const to of FORMS) {
        writeFileSync(join(outFolder, from, `${name}.${to}`), encode(to, options, schema));
      }
    } catch (cause) {
      throw new Error(file, { cause });
    }
  }
}

exchange("tensil_defaults", tensil.CompilerOptionsSchema, (o) => {
  assert.equal(o.printProgress, true);
  assert.equal(o.inputBatchSize, 1);
  assert.equal(o.strategy, tensil.Strategy.LOCAL_ISOLATED);
  assert.equal(o.arch!.dataType, DataType.FP16BP8);
  assert.equal(o.arch!.threadQueueDepth, 8);
  o.printProgress = false;
});
exchange("tensil_edges", tensil.CompilerOptionsSchema, (o) => {
  assert.equal(o.printProgress, false);
  assert.equal(o.arch!.simdRegistersDepth, 0);
  assert.equal(o.arch!.dram0Depth, 2n ** 63n - 1n);
  assert.equal(o.arch!.dram1Depth, 9007199254740993n);
  assert.equal(o.tracepointConditions[0].tag, tensil.MemoryTag.DRAM1);
  assert.equal(o.targetPath, TEXT);
  o.printProgress = undefined;
  o.targetPath += "/é";
});
exchange("tensil_unknown_field", tensil.CompilerOptionsSchema, (o) => {
  assert.equal(o.inputBatchSize, 2);
  o.arch!.arraySize = 16;
});

exchange("lamp_zeros", lamp.STenOptionsSchema, (o) => {
  assert.equal(o.dtype, lamp.DType.UINT8);
  assert.equal(o.device!.type, lamp.DeviceType.CUDA);
  assert.equal(o.device!.index, 0);
  assert.equal(o.requiresGrad, false);
  assert.equal(o.pinnedMemory, undefined);
  o.pinnedMemory = false;
});
exchange("lamp_unknown_enum", lamp.STenOptionsSchema, (o) => {
  assert.equal(o.dtype, 999);
  assert.equal(o.device!.index, undefined);
  o.device!.index = 0;
});

exchange("armnn_defaults", armnn.DelegateOptionsSchema, (o) => {
  assert.deepEqual(o.backends, ["CpuRef"]);
  assert.equal(o.profilingOptions!.capturePeriod, 10000);
  o.backends.push("CpuAcc");
});
exchange("armnn_values", armnn.DelegateOptionsSchema, (o) => {
  const values = o.backendOptions[0].options.map((option) => option.value);
  assert.equal(o.loggingSeverity, armnn.LogSeverity.ERROR);
  assert.deepEqual(values[0], { case: "boolValue", value: false });
  assert.deepEqual(values[1], { case: "intValue", value: 0 });
  assert.deepEqual(values[2], { case: "uintValue", value: 2 ** 32 - 1 });
  // JSON gives 0.1 and bytes give 0.10000000149, which are the same 32-bit float.
  assert(values[3].case === "floatValue" && Math.fround(values[3].value) === Math.fround(0.1));
  assert.deepEqual(values[4], { case: "stringValue", value: TEXT });
  o.loggingSeverity = armnn.LogSeverity.TRACE;
});

exchange("tensorflow_function", tf.FunctionSpecSchema, (o) => {
  assert.equal(o.experimentalCompile, tf.FunctionSpec_ExperimentalCompile.OFF);
  assert.deepEqual(o.inputSignature, Uint8Array.of(0x00, 0xfb, 0xff));
  o.experimentalCompile = tf.FunctionSpec_ExperimentalCompile.ON;
});
exchange("tensorflow_instantiate", InstantiateOptionsSchema, (o) => {
  const config = o.configProto!;
  assert.equal(o.inputTensorShapes[10].dim[1].size, 224n);
  assert.equal(o.libDef?.length, 0);
  assert.equal(o.defaultDeviceToTarget, false);
  assert.equal(o.shapeInferenceOnTfeDialectImport, true);
  assert.equal(config.deviceCount["GPU"], 0);
  assert.equal(config.operationTimeoutInMs, -(2n ** 63n));
  assert.equal(config.gpuOptions!.perProcessGpuMemoryFraction, 0.1);
  config.operationTimeoutInMs = 2n ** 63n - 1n;
});
