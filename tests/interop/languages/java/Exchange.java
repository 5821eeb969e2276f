import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import optproto.armnn.v1.DelegateOptions;
import optproto.armnn.v1.LogSeverity;
import optproto.lamp.v1.DType;
import optproto.lamp.v1.DeviceType;
import optproto.lamp.v1.STenOptions;
import optproto.tensil.v1.CompilerOptions;
import optproto.tensil.v1.DataType;
import optproto.tensil.v1.MemoryTag;
import optproto.tensil.v1.Strategy;
import optproto.tensorflow.v1.FunctionSpec;
import optproto.tensorflow.v1.FunctionSpec.ExperimentalCompile;
import optproto.tensorflow.v1.InstantiateOptions;

/**
 * Reads each case in every form from the folder IN, checks it, changes it, and writes it in every
 * form to OUT/(form that was read).
 */
public final class Exchange {
  private static final List<String> FORMS = List.of("pb", "json", "binpb", "any.json");
  private static final String TEXT = "größe/模型/🙂";
  private static Path inFolder;
  private static Path outFolder;
  private static String currentFile;

  public static void main(String[] args) throws IOException {
    inFolder = Path.of(args[0]);
    outFolder = Path.of(args[1]);

    exchange("tensil_defaults", CompilerOptions.newBuilder(), o -> {
      expect(o.getPrintProgress());
      expect(o.getInputBatchSize() == 1);
      expect(o.getStrategy() == Strategy.STRATEGY_LOCAL_ISOLATED);
      expect(o.getArch().getDataType() == DataType.DATA_TYPE_FP16BP8);
      expect(o.getArch().getThreadQueueDepth() == 8);
      o.setPrintProgress(false);
    });
    exchange("tensil_edges", CompilerOptions.newBuilder(), o -> {
      expect(o.hasPrintProgress() && !o.getPrintProgress());
      expect(o.getArch().hasSimdRegistersDepth() && o.getArch().getSimdRegistersDepth() == 0);
      expect(o.getArch().getDram0Depth() == Long.MAX_VALUE);
      expect(o.getArch().getDram1Depth() == 9007199254740993L);
      expect(o.getTracepointConditions(0).getTag() == MemoryTag.MEMORY_TAG_DRAM1);
      expect(o.getTargetPath().equals(TEXT));
      o.clearPrintProgress().setTargetPath(o.getTargetPath() + "/é");
    });
    exchange("tensil_unknown_field", CompilerOptions.newBuilder(), o -> {
      expect(o.getInputBatchSize() == 2);
      o.getArchBuilder().setArraySize(16);
    });

    exchange("lamp_zeros", STenOptions.newBuilder(), o -> {
      expect(o.getDtype() == DType.D_TYPE_UINT8);
      expect(o.getDevice().getType() == DeviceType.DEVICE_TYPE_CUDA);
      expect(o.getDevice().hasIndex() && o.getDevice().getIndex() == 0);
      expect(o.hasRequiresGrad() && !o.getRequiresGrad());
      expect(!o.hasPinnedMemory());
      o.setPinnedMemory(false);
    });
    exchange("lamp_unknown_enum", STenOptions.newBuilder(), o -> {
      expect(o.getDtype() == DType.UNRECOGNIZED && o.getDtypeValue() == 999);
      expect(!o.getDevice().hasIndex());
      o.getDeviceBuilder().setIndex(0);
    });

    exchange("armnn_defaults", DelegateOptions.newBuilder(), o -> {
      expect(o.getBackendsList().equals(List.of("CpuRef")));
      expect(o.getProfilingOptions().getCapturePeriod() == 10000);
      o.addBackends("CpuAcc");
    });
    exchange("armnn_values", DelegateOptions.newBuilder(), o -> {
      var values = o.getBackendOptions(0).getOptionsList();
      expect(o.getLoggingSeverity() == LogSeverity.LOG_SEVERITY_ERROR);
      expect(values.get(0).hasBoolValue() && !values.get(0).getBoolValue());
      expect(values.get(1).hasIntValue() && values.get(1).getIntValue() == 0);
      expect(Integer.toUnsignedLong(values.get(2).getUintValue()) == 4294967295L);
      expect(values.get(3).getFloatValue() == 0.1f);
      expect(values.get(4).getStringValue().equals(TEXT));
      o.setLoggingSeverity(LogSeverity.LOG_SEVERITY_TRACE);
    });

    exchange("tensorflow_function", FunctionSpec.newBuilder(), o -> {
      expect(o.getExperimentalCompile() == ExperimentalCompile.OFF);
      expect(o.getInputSignature().equals(ByteString.fromHex("00fbff")));
      o.setExperimentalCompile(ExperimentalCompile.ON);
    });
    exchange("tensorflow_instantiate", InstantiateOptions.newBuilder(), o -> {
      var config = o.getConfigProtoBuilder();
      expect(o.getInputTensorShapesOrThrow(10).getDim(1).getSize() == 224);
      expect(o.hasLibDef() && o.getLibDef().isEmpty());
      expect(o.hasDefaultDeviceToTarget() && !o.getDefaultDeviceToTarget());
      expect(o.getShapeInferenceOnTfeDialectImport());
      expect(config.getDeviceCountOrThrow("GPU") == 0);
      expect(config.getOperationTimeoutInMs() == Long.MIN_VALUE);
      expect(config.getGpuOptions().getPerProcessGpuMemoryFraction() == 0.1);
      config.setOperationTimeoutInMs(Long.MAX_VALUE);
    });
  }

  private static <B extends Message.Builder> void exchange(
      String name, B options, Consumer<B> checkAndChange) throws IOException {
    for (String from : FORMS) {
      currentFile = name + "." + from;
      try {
        decode(from, Files.readAllBytes(inFolder.resolve(currentFile)), options.clear());
      } catch (IOException error) {
        throw new IOException(currentFile, error);
      }
      checkAndChange.accept(options);
      for (String to : FORMS) {
        Files.write(outFolder.resolve(from).resolve(name + "." + to), encode(to, options.build()));
      }
    }
  }

  private static void decode(String form, byte[] data, Message.Builder options) throws IOException {
    Any.Builder any = Any.newBuilder();
    Message.Builder target = isAny(form) ? any : options;
    if (form.endsWith("json")) {
      JsonFormat.parser().usingTypeRegistry(types(options.build()))
          .merge(new String(data, UTF_8), target);
    } else {
      target.mergeFrom(data);
    }
    if (isAny(form)) {
      options.mergeFrom(any.build().unpack(options.build().getClass()));
    }
  }

  private static byte[] encode(String form, Message options) throws IOException {
    Message source = isAny(form) ? Any.pack(options) : options;
    return form.endsWith("json")
        ? JsonFormat.printer().usingTypeRegistry(types(options)).print(source).getBytes(UTF_8)
        : source.toByteArray();
  }

  private static boolean isAny(String form) {
    return form.equals("binpb") || form.equals("any.json");
  }

  private static JsonFormat.TypeRegistry types(Message options) {
    return JsonFormat.TypeRegistry.newBuilder().add(options.getDescriptorForType()).build();
  }

  private static void expect(boolean holds) {
    if (!holds) {
      throw new AssertionError(currentFile + ": unexpected value");
    }
  }
}
