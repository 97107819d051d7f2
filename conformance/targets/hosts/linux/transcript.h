// What a guest has printed on its console.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ibconform::guest {

// Of a flood it keeps the start, the end and the first complaint.
class Transcript {
 public:
  void Append(std::string_view printed);

  std::string Text() const;
  // The console from the kernel's first oops, warning or report of a hang, if it has one.
  std::optional<std::string> Complaint() const;

 private:
  std::string text_;
  size_t left_out_ = 0;
  std::optional<std::string> complaint_before_a_cut_;
};

std::optional<std::string> ComplaintIn(std::string_view console);

// Less, if they are too long to quote.
std::string_view LastLines(std::string_view text, size_t count);

}  // namespace ibconform::guest
