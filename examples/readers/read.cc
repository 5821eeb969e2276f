// Reads job.json, as `optproto convert --standard` writes it, with plain protobuf.
#include <fstream>
#include <iostream>
#include <iterator>

#include <google/protobuf/util/json_util.h>

#include "optproto/tensil/v1/compiler_options.pb.h"

int main() {
  std::ifstream file("job.json");
  std::string json(std::istreambuf_iterator<char>(file), {});
  optproto::tensil::v1::CompilerOptions job;
  auto status = google::protobuf::util::JsonStringToMessage(json, &job);
  if (!status.ok()) {
    std::cerr << status << "\n";
    return 1;
  }
  std::cout << job.input_batch_size() << " " << job.arch().array_size() << " "
            << std::boolalpha << job.print_progress() << "\n";
}
