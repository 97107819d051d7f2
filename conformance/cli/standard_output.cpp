#include "conformance/cli/standard_output.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "conformance/report/text.h"

namespace ibconform::cli {

void Print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

void Complain(const std::string& text) {
  std::fprintf(stderr, "ibconform: %s\n", report::Printable(text).c_str());
}

std::optional<std::string> OutputTrouble() {
  if (std::fflush(stdout) == 0 && !std::ferror(stdout)) return std::nullopt;
  // The stream only remembers that a write has failed. Another one tells why.
  const bool fails_again = std::fputc('\n', stdout) == EOF || std::fflush(stdout) == EOF;
  if (fails_again && errno == EPIPE) return std::nullopt;
  return std::string("cannot write to standard output: ") +
         (fails_again ? std::strerror(errno) : "a part is lost");
}

}  // namespace ibconform::cli
