#include "conformance/explorer/case.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "conformance/report/json.h"
#include "conformance/spec/classes.h"
#include "conformance/spec/layouts/mad.h"

namespace ibconform::explorer {
namespace {

using spec::MadClass;

constexpr int kCaseSchema = 1;
constexpr size_t kLongestTransfer = 65536;

Bytes FromHex(const std::string& hex) {
  if (hex.size() % 2 != 0 || hex.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
    throw std::runtime_error("\"mad\" must be pairs of hexadecimal digits");
  Bytes bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes.push_back(static_cast<uint8_t>(std::stoul(hex.substr(i, 2), nullptr, 16)));
  return bytes;
}

Message MessageIn(const report::Json& json) {
  const report::Json& host = json.at("host");
  if (!host.is_number_unsigned() || host.get<uint64_t>() >= kSenders)
    throw std::runtime_error("\"host\" must be 0 or 1");
  Message message{host.get<unsigned>(), FromHex(json.at("mad").get<std::string>())};
  if (message.mad.size() < spec::kMadSize || message.mad.size() > kLongestTransfer)
    throw std::runtime_error(fmt::format("a MAD has {} bytes", message.mad.size()));
  const spec::Record head = HeadOf(message);
  const bool is_transfer = head.Get<MadClass>(spec::mad::kClass) == MadClass::kSubnAdm &&
                           head.Get(spec::rmpp::kActive) && head.Get(spec::rmpp::kType) == 0;
  if (message.mad.size() > spec::kMadSize && !is_transfer)
    throw std::runtime_error("only an SA transfer may have more than 256 bytes");
  return message;
}

}  // namespace

spec::Record HeadOf(const Message& message) {
  return {FormatOf(static_cast<MadClass>(Read(message.mad, spec::mad::kClass))), message.mad};
}

const spec::Field& DataOf(const spec::Record& head) {
  return *std::ranges::find(head.layout().fields, "Data", &spec::Field::name);
}

const spec::Layout* AttributeIn(const spec::Record& head) {
  return AttributeOf(head.Get<MadClass>(spec::mad::kClass),
                     head.Get<uint16_t>(spec::mad::kAttribute));
}

std::string Describe(const Message& message) {
  const spec::Record head = HeadOf(message);
  const spec::Layout* attribute = AttributeIn(head);
  std::string text = fmt::format("host{}: {} ", message.host,
                                 ToString(head.Get<spec::Method>(spec::mad::kMethod)));
  if (!attribute) return text + ToString(head);
  text += ToString(head.Part(DataOf(head), *attribute)) + " in ";
  text += ToString(spec::Record(head).SetBytes(DataOf(head), {}));
  return text;
}

std::string ToJson(const Case& messages, const std::string& target, const std::string& failure) {
  report::Json list = report::Json::array();
  for (const Message& message : messages) {
    list.push_back({{"host", message.host},
                    {"text", Describe(message)},
                    {"mad", fmt::format("{:02x}", fmt::join(message.mad, ""))}});
  }
  return report::Dump(
      {{"schema", kCaseSchema}, {"target", target}, {"failure", failure}, {"messages", list}});
}

Case ReadCase(const std::filesystem::path& file) {
  Case messages;
  report::ReadJsonFile(file, "case", kCaseSchema, [&](const report::Json& json) {
    const report::Json& list = json.at("messages");
    if (!list.is_array() || list.empty()) throw std::runtime_error("it has no list of messages");
    for (const report::Json& entry : list) messages.push_back(MessageIn(entry));
  });
  return messages;
}

}  // namespace ibconform::explorer
