// Gives keys and values to Arm NN's own parser, and prints every setting that results.
//
// Each line of input is one case: words of "x" and then hex, which are keys and values in turn.
// Each line of output is a JSON object, keyed by optproto's paths, or {"error": ...}.
#include <DelegateOptions.hpp>
#include <cstdio>
#include <iostream>
#include <sstream>

namespace {

using Strings = std::vector<std::string>;

std::string Unhex(const std::string& word) {
  std::string text;
  for (size_t i = 1; i < word.size(); i += 2) {
    text += static_cast<char>(std::stoi(word.substr(i, 2), nullptr, 16));
  }
  return text;
}

std::string Text(const std::string& text) {
  std::string json = "\"";
  for (unsigned char c : text) {
    char escape[8];
    std::snprintf(escape, sizeof escape, "\\u%04x", c);
    json += c < ' ' || c == '"' || c == '\\' ? escape : std::string(1, c);
  }
  return json + "\"";
}

std::string Bool(bool value) { return value ? "true" : "false"; }

std::string Join(const Strings& items) {
  std::string joined;
  for (const auto& item : items) joined += (joined.empty() ? "" : ",") + item;
  return joined;
}

// The value's type, as BackendOption names it, and the value.
std::string Typed(const armnn::BackendOptions::Var& value) {
  if (value.IsBool()) return "\"bool_value\"," + Bool(value.AsBool());
  if (value.IsInt()) return "\"int_value\"," + std::to_string(value.AsInt());
  if (value.IsUnsignedInt()) return "\"uint_value\"," + std::to_string(value.AsUnsignedInt());
  if (value.IsFloat()) return "\"float_value\"," + std::to_string(value.AsFloat());
  return "\"string_value\"," + Text(value.AsString());
}

// One [backend, name, type, value] for each option.
std::string Groups(const std::vector<armnn::BackendOptions>& groups) {
  Strings rows;
  for (const auto& group : groups) {
    for (size_t i = 0; i < group.GetOptionCount(); i++) {
      const auto& option = group.GetOption(i);
      Strings row = {Text(group.GetBackendId()), Text(option.GetName()), Typed(option.GetValue())};
      rows.push_back("[" + Join(row) + "]");
    }
  }
  return "[" + Join(rows) + "]";
}

std::string Detail(armnn::ProfilingDetailsMethod method) {
  if (method == armnn::ProfilingDetailsMethod::DetailsWithEvents) return "DETAILS_WITH_EVENTS";
  return method == armnn::ProfilingDetailsMethod::DetailsOnly ? "DETAILS_ONLY" : "UNDEFINED";
}

std::string Settings(armnnDelegate::DelegateOptions& options) {
  const auto& optimizer = options.GetOptimizerOptions();
  const auto& profiling = options.GetRuntimeOptions().m_ProfilingOptions;
  bool infers = optimizer.GetShapeInferenceMethod() != armnn::ShapeInferenceMethod::ValidateOnly;
  Strings backends, members;
  for (const auto& id : options.GetBackends()) backends.push_back(Text(id));
  auto add = [&](const std::string& path, const std::string& json) {
    members.push_back(Text(path) + ":" + json);
  };
  add("backends", "[" + Join(backends) + "]");
  add("backend_options", Groups(options.GetBackendOptions()));
  add("logging_severity", options.IsLoggingEnabled()
                              ? Text(armnn::LevelToString(options.GetLoggingSeverity()))
                              : "null");
  add("dynamic_backends_path", Text(options.GetDynamicBackendsPath()));
  add("enable_gpu_profiling", Bool(options.GetGpuProfilingState()));
  add("internal_profiling_enabled", Bool(options.GetInternalProfilingState()));
  add("internal_profiling_detail", Text(Detail(options.GetInternalProfilingDetail())));
  add("serialize_to_dot", Text(options.GetSerializeToDot()));
  add("disable_tflite_runtime_fallback", Bool(options.TfLiteRuntimeFallbackDisabled()));
  add("optimizer_options.model_options", Groups(optimizer.GetModelOptions()));
  add("optimizer_options.reduce_fp32_to_fp16", Bool(optimizer.GetReduceFp32ToFp16()));
  add("optimizer_options.reduce_fp32_to_bf16", Bool(optimizer.GetReduceFp32ToBf16()));
  add("optimizer_options.debug", Bool(optimizer.GetDebugEnabled()));
  add("optimizer_options.debug_to_file", Bool(optimizer.GetDebugToFileEnabled()));
  add("optimizer_options.import_enabled", Bool(optimizer.GetImportEnabled()));
  add("optimizer_options.export_enabled", Bool(optimizer.GetExportEnabled()));
  add("optimizer_options.profiling_enabled", Bool(optimizer.GetProfilingEnabled()));
  add("optimizer_options.allow_expanded_dims", Bool(optimizer.GetAllowExpandedDims()));
  add("optimizer_options.shape_inference_method",
      Text(infers ? "INFER_AND_VALIDATE" : "VALIDATE_ONLY"));
  add("profiling_options.enable_profiling", Bool(profiling.m_EnableProfiling));
  add("profiling_options.timeline_enabled", Bool(profiling.m_TimelineEnabled));
  add("profiling_options.outgoing_capture_file", Text(profiling.m_OutgoingCaptureFile));
  add("profiling_options.incoming_capture_file", Text(profiling.m_IncomingCaptureFile));
  add("profiling_options.file_only", Bool(profiling.m_FileOnly));
  add("profiling_options.capture_period", std::to_string(profiling.m_CapturePeriod));
  add("profiling_options.file_format", Text(profiling.m_FileFormat));
  return "{" + Join(members) + "}";
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    Strings words;
    std::istringstream input(line);
    for (std::string word; input >> word;) words.push_back(Unhex(word));
    std::vector<const char*> keys, values;
    for (size_t i = 0; i < words.size(); i++) (i % 2 ? values : keys).push_back(words[i].c_str());
    try {
      armnnDelegate::DelegateOptions options(keys.data(), values.data(), values.size(), nullptr);
      std::cout << Settings(options) << "\n";
    } catch (const std::exception& error) {
      std::cout << "{\"error\":" << Text(error.what()) << "}\n";
    }
  }
}
