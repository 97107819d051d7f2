// A sequence of MADs for an SM, and the file that keeps it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "conformance/spec/record.h"

namespace ibconform::explorer {

inline constexpr unsigned kSenders = 2;

struct Message {
  unsigned host = 0;  // Below kSenders.
  Bytes mad;          // 256 bytes. An SA request that asks to be sent as a transfer may have more.
};
using Case = std::vector<Message>;

// The first 256 bytes, in the format of their class.
spec::Record HeadOf(const Message& message);
// Where that format has the attribute.
const spec::Field& DataOf(const spec::Record& head);
// Null if the tables lack it.
const spec::Layout* AttributeIn(const spec::Record& head);

// One line for people, with each field that is not zero.
std::string Describe(const Message& message);

// The rest is recorded for people, and is not read back.
std::string ToJson(const Case& messages, const std::string& target, const std::string& failure);
// Throws std::runtime_error.
Case ReadCase(const std::filesystem::path& file);

}  // namespace ibconform::explorer
