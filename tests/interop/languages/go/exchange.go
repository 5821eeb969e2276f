// Reads each case in every form from the folder IN, checks it, changes it, and writes it in
// every form, and its fingerprints, to OUT/<form that was read>.
package main

import (
	"bytes"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	armnn "example.com/acme/gen/optproto/armnn/v1"
	lamp "example.com/acme/gen/optproto/lamp/v1"
	tensil "example.com/acme/gen/optproto/tensil/v1"
	tf "example.com/acme/gen/optproto/tensorflow/v1"
	"example.com/acme/rules"
)

const text = "größe/模型/🙂"

var (
	forms       = []string{"pb", "json", "binpb", "any.json"}
	currentFile string
)

func main() {
	exchange("tensil_defaults", &tensil.CompilerOptions{}, func(o *tensil.CompilerOptions) {
		expect(o.GetPrintProgress())
		expect(o.GetInputBatchSize() == 1)
		expect(o.GetStrategy() == tensil.Strategy_STRATEGY_LOCAL_ISOLATED)
		expect(o.GetArch().GetDataType() == tensil.DataType_DATA_TYPE_FP16BP8)
		expect(o.GetArch().GetThreadQueueDepth() == 8)
		o.PrintProgress = proto.Bool(false)
	})
	exchange("tensil_edges", &tensil.CompilerOptions{}, func(o *tensil.CompilerOptions) {
		expect(o.PrintProgress != nil && !o.GetPrintProgress())
		expect(o.GetArch().SimdRegistersDepth != nil && o.GetArch().GetSimdRegistersDepth() == 0)
		expect(o.GetArch().GetDram0Depth() == math.MaxInt64)
		expect(o.GetArch().GetDram1Depth() == 9007199254740993)
		expect(o.GetTracepointConditions()[0].GetTag() == tensil.MemoryTag_MEMORY_TAG_DRAM1)
		expect(o.GetTargetPath() == text)
		o.PrintProgress = nil
		o.TargetPath = proto.String(o.GetTargetPath() + "/é")
	})
	exchange("tensil_unknown_field", &tensil.CompilerOptions{}, func(o *tensil.CompilerOptions) {
		expect(o.GetInputBatchSize() == 2)
		o.Arch.ArraySize = 16
	})

	exchange("lamp_zeros", &lamp.STenOptions{}, func(o *lamp.STenOptions) {
		expect(o.GetDtype() == lamp.DType_D_TYPE_UINT8)
		expect(o.GetDevice().GetType() == lamp.DeviceType_DEVICE_TYPE_CUDA)
		expect(o.GetDevice().Index != nil && o.GetDevice().GetIndex() == 0)
		expect(o.RequiresGrad != nil && !o.GetRequiresGrad())
		expect(o.PinnedMemory == nil)
		o.PinnedMemory = proto.Bool(false)
	})
	exchange("lamp_unknown_enum", &lamp.STenOptions{}, func(o *lamp.STenOptions) {
		expect(o.GetDtype() == 999)
		expect(o.GetDevice().Index == nil)
		o.Device.Index = proto.Int32(0)
	})

	exchange("armnn_defaults", &armnn.DelegateOptions{}, func(o *armnn.DelegateOptions) {
		expect(len(o.GetBackends()) == 1 && o.GetBackends()[0] == "CpuRef")
		expect(o.GetProfilingOptions().GetCapturePeriod() == 10000)
		o.Backends = append(o.Backends, "CpuAcc")
	})
	exchange("armnn_values", &armnn.DelegateOptions{}, func(o *armnn.DelegateOptions) {
		values := o.GetBackendOptions()[0].GetOptions()
		expect(o.GetLoggingSeverity() == armnn.LogSeverity_LOG_SEVERITY_ERROR)
		expect(!values[0].GetValue().(*armnn.BackendOption_BoolValue).BoolValue)
		expect(values[1].GetValue().(*armnn.BackendOption_IntValue).IntValue == 0)
		expect(values[2].GetUintValue() == math.MaxUint32)
		expect(values[3].GetFloatValue() == 0.1)
		expect(values[4].GetStringValue() == text)
		o.LoggingSeverity = armnn.LogSeverity_LOG_SEVERITY_TRACE
	})

	exchange("tensorflow_function", &tf.FunctionSpec{}, func(o *tf.FunctionSpec) {
		expect(o.GetExperimentalCompile() == tf.FunctionSpec_OFF)
		expect(bytes.Equal(o.GetInputSignature(), []byte{0x00, 0xfb, 0xff}))
		o.ExperimentalCompile = tf.FunctionSpec_ON
	})
	exchange("tensorflow_instantiate", &tf.InstantiateOptions{}, func(o *tf.InstantiateOptions) {
		config := o.GetConfigProto()
		gpus, hasGPUs := config.GetDeviceCount()["GPU"]
		expect(o.GetInputTensorShapes()[10].GetDim()[1].GetSize() == 224)
		expect(o.LibDef != nil && len(o.GetLibDef()) == 0)
		expect(o.DefaultDeviceToTarget != nil && !o.GetDefaultDeviceToTarget())
		expect(o.GetShapeInferenceOnTfeDialectImport())
		expect(hasGPUs && gpus == 0)
		expect(config.GetOperationTimeoutInMs() == math.MinInt64)
		expect(config.GetGpuOptions().GetPerProcessGpuMemoryFraction() == 0.1)
		config.OperationTimeoutInMs = math.MaxInt64
	})
}

func exchange[M proto.Message](name string, options M, checkAndChange func(M)) {
	for _, from := range forms {
		currentFile = name + "." + from
		data, err := os.ReadFile(filepath.Join(os.Args[1], currentFile))
		check(err)
		check(decode(from, data, options))
		write := func(suffix string, data []byte, err error) {
			check(err)
			check(os.WriteFile(filepath.Join(os.Args[2], from, name+"."+suffix), data, 0o644))
		}
		writeFingerprint := func(suffix string) {
			if digest, err := rules.Fingerprint(options); err == nil {
				write(suffix, []byte(digest), nil)
			}
		}
		writeFingerprint("before.sha256")
		checkAndChange(options)
		writeFingerprint("after.sha256")
		for _, to := range forms {
			data, err := encode(to, options)
			write(to, data, err)
		}
	}
}

func decode(form string, data []byte, options proto.Message) error {
	unmarshal := proto.Unmarshal
	if strings.HasSuffix(form, "json") {
		unmarshal = protojson.Unmarshal
	}
	if !isAny(form) {
		return unmarshal(data, options)
	}
	var packed anypb.Any
	if err := unmarshal(data, &packed); err != nil {
		return err
	}
	return packed.UnmarshalTo(options)
}

func encode(form string, options proto.Message) (data []byte, err error) {
	if isAny(form) {
		if options, err = anypb.New(options); err != nil {
			return nil, err
		}
	}
	if strings.HasSuffix(form, "json") {
		return protojson.Marshal(options)
	}
	return proto.Marshal(options)
}

func isAny(form string) bool { return form == "binpb" || form == "any.json" }

func check(err error) {
	if err != nil {
		log.Panicf("%s: %v", currentFile, err)
	}
}

func expect(holds bool) {
	if !holds {
		log.Panicf("%s: unexpected value", currentFile)
	}
}
