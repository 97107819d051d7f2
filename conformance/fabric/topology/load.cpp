// Reads a topology file line by line, and lets each line choose its format.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "conformance/fabric/topology/formats.h"

namespace ibconform::fabric {
namespace {

constexpr size_t kLongestLine = 4096;
constexpr size_t kMostLines = 20'000'000;
constexpr unsigned kMostFiles = 1000;
constexpr unsigned kDeepestInclude = 8;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Comments, the headings of `ibnetdiscover -g`, and the progress and complaints that it prints.
bool SaysNothing(Scanner line) {
  static constexpr std::array<std::string_view, 8> kStarts{
      "#",       "Chassis ", "Non-Chassis Nodes", "Hostname:", "DR path ",
      "ibwarn:", "src/",     "./libibnetdisc/"};
  return line.AtEnd() ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return line.Take(start); });
}

class Loader {
 public:
  Topology Load(const std::filesystem::path& file) && {
    ReadFile(file, 0);
    if (survey_.empty()) {
      throw std::runtime_error(fmt::format(
          "{}: no nodes found; expected the output of ibnetdiscover (also with -p or -g), an ibsim "
          "net file, or an ibdiagnet .lst file",
          file.string()));
    }
    return std::move(survey_).Finish(links_are_listed_twice_);
  }

 private:
  void ReadFile(const std::filesystem::path& file, unsigned depth) {
    std::ifstream in(file, std::ios::binary);
    Place place{survey_.AddFile(file.string())};
    std::array<char, kLongestLine + 2> buffer;
    while (in.peek() != EOF) {
      ++place.line;
      survey_.MoveTo(place);
      try {
        ReadLine(NextLine(in, buffer), file, depth);
      } catch (const LineError& error) {
        throw std::runtime_error(fmt::format("{}: {}", survey_.Name(place), error.what()));
      }
    }
    if (!in.is_open() || in.bad()) {
      const std::string message =
          fmt::format("cannot read the topology {}: {}", file.string(), std::strerror(errno));
      if (depth > 0) throw LineError(message);
      throw std::runtime_error(message);
    }
  }

  std::string_view NextLine(std::istream& in, std::span<char> buffer) {
    in.getline(buffer.data(), static_cast<std::streamsize>(buffer.size()));
    std::string_view line(buffer.data(), in.gcount() - (in.good() ? 1 : 0));
    if (line.find('\0') != std::string_view::npos) {
      throw LineError("this is not plain text; if it is UTF-16, save it as UTF-8");
    }
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.find_last_not_of('\r') + 1 > line.find('\r')) {
      throw LineError("lines end with CR alone; save the file with LF or CRLF");
    }
    if (in.fail() || line.size() > kLongestLine) {
      throw LineError(fmt::format("the line is longer than {} bytes", kLongestLine));
    }
    if (++lines_ > kMostLines) throw LineError(fmt::format("more than {} lines", kMostLines));
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    return line;
  }

  void ReadLine(std::string_view text, const std::filesystem::path& file, unsigned depth) {
    Scanner line(text);
    if (SaysNothing(line) || ReadPortListLine(line, survey_) || records_.Read(line)) return;
    records_.EndRecord();
    if (ReadLinkListLine(line, survey_)) {
      links_are_listed_twice_ = false;
    } else if (line.TakeWord("do")) {
      survey_.AddCommand(line.Rest());
    } else if (line.TakeWord("include")) {
      if (depth == kDeepestInclude || ++included_ > kMostFiles) {
        throw LineError("too many includes; does a file include itself?");
      }
      ReadFile(file.parent_path() / (line.Take("\"") ? line.Until("\"") : line.Word()), depth + 1);
    } else if (!survey_.empty()) {  // What comes before the first node is a prompt or a banner.
      survey_.Warn(fmt::format("ignored '{}'", line.Rest().substr(0, 60)));
    }
  }

  Survey survey_;
  RecordReader records_{survey_};
  bool links_are_listed_twice_ = true;
  size_t lines_ = 0;
  unsigned included_ = 0;
};

}  // namespace

Topology LoadTopology(const std::string& file_or_shape) {
  if (std::optional<Topology> shape = BuildShape(file_or_shape)) return std::move(*shape);
  return Loader().Load(file_or_shape);
}

}  // namespace ibconform::fabric
