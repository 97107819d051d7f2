#include "reference/sm/number.h"

#include <fmt/format.h>

#include <charconv>
#include <memory>
#include <stdexcept>

namespace ib::sm {

uint64_t ParseNumber(std::string_view text, uint64_t least, uint64_t most) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  const std::string_view digits = text.substr(is_hex ? 2 : 0);
  const char* const end = std::to_address(digits.end());
  uint64_t number = 0;
  const auto [stop, error] =
      std::from_chars(std::to_address(digits.begin()), end, number, is_hex ? 16 : 10);
  if (error != std::errc{} || stop != end) {
    throw std::invalid_argument(
        fmt::format("'{}' is not a 64-bit number in decimal, or in hexadecimal after 0x", text));
  }
  if (number < least || number > most) {
    throw std::invalid_argument(fmt::format("{} is not from {} to {}", text, least, most));
  }
  return number;
}

}  // namespace ib::sm
