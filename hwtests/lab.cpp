#include "hwtests/lab.h"

#include <fmt/format.h>

#include "conformance/targets/toml/toml_file.h"

namespace ibconform::hardware {
namespace {

constexpr int64_t kLabSchema = 1;

unsigned RateAt(const toml::node& node) {
  const int64_t rate = node.value_exact<int64_t>().value_or(0);
  if (rate < 1 || rate > 1'000'000)
    targets::Reject(node.source(), "expected a number from 1 to 1000000");
  return static_cast<unsigned>(rate);
}

}  // namespace

Lab Lab::Read(const std::filesystem::path& file) {
  Lab lab;
  for (const auto& [key, value] : targets::ReadToml(file, kLabSchema)) {
    if (key == "mads_per_second") {
      lab.mads_per_second = RateAt(value);
    } else if (key == "peers") {
      lab.peers = targets::StringsAt(value);
    } else if (key == "host") {
      lab.host = targets::StringAt(value);
    } else if (key == "switch") {
      lab.switch_node = targets::StringAt(value);
    } else if (key == "may_change") {
      lab.may_change = targets::StringsAt(value);
    } else if (key == "allow_stray_packets") {
      lab.allow_stray_packets = targets::FlagAt(value);
    } else if (key == "m_key") {
      lab.m_key = targets::KeyAt(value);
    } else if (key == "sa_key") {
      lab.sa_key = targets::KeyAt(value);
    } else if (key != "schema") {
      targets::Reject(key.source(), fmt::format("unknown key '{}'", key.str()));
    }
  }
  return lab;
}

}  // namespace ibconform::hardware
