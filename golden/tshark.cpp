#include "golden/tshark.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace ibconform::golden {
namespace {

constexpr std::string_view kProtocol = "infiniband.";

std::string OutputOf(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the command names only files of this repository.
  FILE* pipe = popen(command.c_str(), "r");
  if (!pipe) throw std::runtime_error("cannot run " + command);
  std::string output;
  std::array<char, 65536> block{};
  while (!feof(pipe) && !ferror(pipe))
    output.append(block.data(), fread(block.data(), 1, block.size(), pipe));
  if (pclose(pipe) != 0) throw std::runtime_error(command + " failed");
  return output;
}

Bytes FromHex(std::string_view hex) {
  Bytes bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2))
    bytes.push_back(static_cast<uint8_t>(std::stoul(std::string(hex.substr(0, 2)), nullptr, 16)));
  return bytes;
}

// The label of a bit field starts with a snapshot of it, such as ".... .000 0100 1000 = ".
void NarrowToPicture(Reading& reading, std::string snapshot) {
  snapshot.resize(snapshot.find(" = "));
  std::erase(snapshot, ' ');
  const size_t first = snapshot.find_first_not_of('.');
  reading.bit += static_cast<unsigned>(reading.width + first - snapshot.size());
  reading.width = static_cast<unsigned>(snapshot.find_last_not_of('.') + 1 - first);
}

Reading ReadingOf(const pugi::xml_node& field) {
  Reading reading{.name = field.attribute("name").value() + kProtocol.size(),
                  .bit = 8 * field.attribute("pos").as_uint(),
                  .width = 8 * field.attribute("size").as_uint()};
  const char* hex = field.attribute("value").value();
  if (field.attribute("unmaskedvalue")) {
    NarrowToPicture(reading, field.attribute("showname").value());
    reading.value = ValueOf(std::strtoull(hex, nullptr, 16), reading.width);
    return reading;
  }
  // "value" has only the bytes under the field, so a number is taken as it is shown.
  char* end = nullptr;
  const uint64_t shown = std::strtoull(field.attribute("show").value(), &end, 0);
  reading.value = reading.width <= 64 && *end == 0 ? ValueOf(shown, reading.width) : FromHex(hex);
  return reading;
}

void Collect(const pugi::xml_node& parent, std::vector<Reading>& readings) {
  for (const pugi::xml_node& node : parent.children()) {
    if (std::string_view(node.attribute("name").value()).starts_with(kProtocol))
      readings.push_back(ReadingOf(node));
    Collect(node, readings);
  }
}

}  // namespace

Bytes ValueOf(uint64_t number, unsigned width) {
  Bytes value((width + 7) / 8);
  for (size_t i = value.size(); i-- > 0; number >>= 8) value[i] = static_cast<uint8_t>(number);
  return value;
}

uint64_t NumberOf(ByteView value) {
  uint64_t number = 0;
  for (const uint8_t byte : value) number = number << 8 | byte;
  return number;
}

std::string ToString(const Reading& reading) {
  return fmt::format("{} at bit {}, {} wide, is {}", reading.name, reading.bit, reading.width,
                     ToHex(reading.value));
}

std::vector<std::vector<Reading>> Dissect(const std::filesystem::path& capture) {
  std::string pdml = OutputOf(fmt::format("tshark -n -T pdml -r '{}'", capture.string()));
  pugi::xml_document document;
  if (!document.load_buffer_inplace(pdml.data(), pdml.size()))
    throw std::runtime_error("tshark wrote no PDML for " + capture.string());
  std::vector<std::vector<Reading>> frames;
  for (const pugi::xml_node& packet : document.child("pdml").children("packet"))
    Collect(packet, frames.emplace_back());
  return frames;
}

}  // namespace ibconform::golden
