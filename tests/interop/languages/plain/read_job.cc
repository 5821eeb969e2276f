// Prints what the generated getters read from each file, which is ProtoJSON or bytes.
#include <google/protobuf/util/json_util.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "job.pb.h"

void Print(const std::string& name, const acme::Tls& tls) {
  std::cout << name << ": " << std::boolalpha << tls.verify();
  for (const auto& version : tls.versions()) std::cout << " " << version;
  std::cout << "\n";
}

void Print(const std::string& name, const acme::Database& database) {
  std::cout << name << ": " << database.connections() << " " << database.timeout().seconds()
            << "s\n";
  Print(name + " tls", database.tls());
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    std::ifstream file(argv[i], std::ios::binary);
    const std::string data(std::istreambuf_iterator<char>(file), {});
    acme::Job job;
    const bool is_read = std::filesystem::path(argv[i]).extension() == ".json"
                             ? google::protobuf::util::JsonStringToMessage(data, &job).ok()
                             : job.ParseFromString(data);
    if (!file.is_open() || !is_read) return 1;
    Print("tls", job.tls());
    Print("database", job.database());
    for (const auto& replica : job.replicas()) Print("replica", replica);
    for (const auto& [name, shard] : job.shards()) Print("shard " + name, shard);
    if (job.has_proxy()) Print("proxy", job.proxy());
  }
}
