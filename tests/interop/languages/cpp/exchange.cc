// Reads each case in every form from the folder IN, checks it, changes it, and writes it in
// every form to OUT/<form that was read>.
#include <google/protobuf/any.pb.h>
#include <google/protobuf/util/json_util.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "optproto/armnn/v1/delegate_options.pb.h"
#include "optproto/lamp/v1/sten_options.pb.h"
#include "optproto/tensil/v1/compiler_options.pb.h"
#include "optproto/tensorflow/v1/function_spec.pb.h"
#include "optproto/tensorflow/v1/instantiate_options.pb.h"

namespace pb = google::protobuf;
namespace armnn = optproto::armnn::v1;
namespace lamp = optproto::lamp::v1;
namespace tensil = optproto::tensil::v1;
namespace tf = optproto::tensorflow::v1;

namespace {

const std::string kForms[] = {"pb", "json", "binpb", "any.json"};
const std::string kText = "größe/模型/🙂";
std::string in_folder, out_folder, current_file;

#define EXPECT(condition) Expect(condition, #condition)

void Expect(bool holds, const char* condition) {
  if (holds) return;
  std::cerr << current_file << ": expected " << condition << "\n";
  std::exit(1);
}

void Decode(const std::string& form, const std::string& data, pb::Message* message) {
  pb::Any any;
  const bool is_any = form == "binpb" || form == "any.json";
  pb::Message* target = is_any ? &any : message;
  if (form == "pb" || form == "binpb") {
    EXPECT(target->ParseFromString(data));
  } else {
    EXPECT(pb::util::JsonStringToMessage(data, target).ok());
  }
  if (is_any) EXPECT(any.UnpackTo(message));
}

std::string Encode(const std::string& form, const pb::Message& message) {
  pb::Any any;
  EXPECT(any.PackFrom(message));
  const pb::Message& source = form == "binpb" || form == "any.json" ? any : message;
  if (form == "pb" || form == "binpb") return source.SerializeAsString();
  std::string json;
  EXPECT(pb::util::MessageToJsonString(source, &json).ok());
  return json;
}

template <typename Options>
void Exchange(const std::string& name, void (*check_and_change)(Options&)) {
  for (const auto& from : kForms) {
    current_file = name + "." + from;
    std::ifstream file(in_folder + "/" + current_file, std::ios::binary);
    EXPECT(file.is_open());
    Options options;
    Decode(from, {std::istreambuf_iterator<char>(file), {}}, &options);
    check_and_change(options);
    for (const auto& to : kForms) {
      std::ofstream(out_folder + "/" + from + "/" + name + "." + to, std::ios::binary)
          << Encode(to, options);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  EXPECT(argc == 3);
  in_folder = argv[1];
  out_folder = argv[2];

  Exchange<tensil::CompilerOptions>("tensil_defaults", [](auto& o) {
    EXPECT(o.print_progress());
    EXPECT(o.input_batch_size() == 1);
    EXPECT(o.strategy() == tensil::STRATEGY_LOCAL_ISOLATED);
    EXPECT(o.arch().data_type() == tensil::DATA_TYPE_FP16BP8);
    EXPECT(o.arch().thread_queue_depth() == 8);
    o.set_print_progress(false);
  });
  Exchange<tensil::CompilerOptions>("tensil_edges", [](auto& o) {
    EXPECT(o.has_print_progress() && !o.print_progress());
    EXPECT(o.arch().has_simd_registers_depth() && o.arch().simd_registers_depth() == 0);
    EXPECT(o.arch().dram0_depth() == INT64_MAX);
    EXPECT(o.arch().dram1_depth() == 9007199254740993);
    EXPECT(o.tracepoint_conditions(0).tag() == tensil::MEMORY_TAG_DRAM1);
    EXPECT(o.target_path() == kText);
    o.clear_print_progress();
    o.set_target_path(o.target_path() + "/é");
  });
  Exchange<tensil::CompilerOptions>("tensil_unknown_field", [](auto& o) {
    EXPECT(o.input_batch_size() == 2);
    o.mutable_arch()->set_array_size(16);
  });

  Exchange<lamp::STenOptions>("lamp_zeros", [](auto& o) {
    EXPECT(o.dtype() == lamp::D_TYPE_UINT8);
    EXPECT(o.device().type() == lamp::DEVICE_TYPE_CUDA);
    EXPECT(o.device().has_index() && o.device().index() == 0);
    EXPECT(o.has_requires_grad() && !o.requires_grad());
    EXPECT(!o.has_pinned_memory());
    o.set_pinned_memory(false);
  });
  Exchange<lamp::STenOptions>("lamp_unknown_enum", [](auto& o) {
    EXPECT(o.dtype() == 999);
    EXPECT(!o.device().has_index());
    o.mutable_device()->set_index(0);
  });

  Exchange<armnn::DelegateOptions>("armnn_defaults", [](auto& o) {
    EXPECT(o.backends_size() == 1 && o.backends(0) == "CpuRef");
    EXPECT(o.profiling_options().capture_period() == 10000);
    o.add_backends("CpuAcc");
  });
  Exchange<armnn::DelegateOptions>("armnn_values", [](auto& o) {
    const auto& values = o.backend_options(0).options();
    EXPECT(o.logging_severity() == armnn::LOG_SEVERITY_ERROR);
    EXPECT(values.at(0).has_bool_value() && !values.at(0).bool_value());
    EXPECT(values.at(1).has_int_value() && values.at(1).int_value() == 0);
    EXPECT(values.at(2).uint_value() == UINT32_MAX);
    EXPECT(values.at(3).float_value() == 0.1f);
    EXPECT(values.at(4).string_value() == kText);
    o.set_logging_severity(armnn::LOG_SEVERITY_TRACE);
  });

  Exchange<tf::FunctionSpec>("tensorflow_function", [](auto& o) {
    EXPECT(o.experimental_compile() == tf::FunctionSpec::OFF);
    EXPECT(o.input_signature() == std::string("\x00\xfb\xff", 3));
    o.set_experimental_compile(tf::FunctionSpec::ON);
  });
  Exchange<tf::InstantiateOptions>("tensorflow_instantiate", [](auto& o) {
    EXPECT(o.input_tensor_shapes().at(10).dim(1).size() == 224);
    EXPECT(o.has_lib_def() && o.lib_def().empty());
    EXPECT(o.has_default_device_to_target() && !o.default_device_to_target());
    EXPECT(o.shape_inference_on_tfe_dialect_import());
    EXPECT(o.config_proto().device_count().at("GPU") == 0);
    EXPECT(o.config_proto().operation_timeout_in_ms() == INT64_MIN);
    EXPECT(o.config_proto().gpu_options().per_process_gpu_memory_fraction() == 0.1);
    o.mutable_config_proto()->set_operation_timeout_in_ms(INT64_MAX);
  });
}
