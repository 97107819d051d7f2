#include "conformance/report/json.h"

#include <fmt/format.h>

#include <set>
#include <vector>

#include "conformance/report/files.h"

namespace ibconform::report {
namespace {

// Copying and writing a value take stack for each level.
constexpr int kDeepest = 100;

// A merge of two branches can leave a key twice, and the parser alone would drop one in silence.
Json ParseWithUniqueKeys(const std::string& text) {
  std::vector<std::set<std::string>> open_objects;
  return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kDeepest) throw std::runtime_error("it is nested too deeply");
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key && !open_objects.back().insert(parsed).second)
      throw std::runtime_error(parsed.dump() + " is there twice");
    return true;
  });
}

}  // namespace

std::string Dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

void ReadPart(const std::string& place, const std::function<void()>& read) {
  constexpr size_t kLongestCause = 300;  // The parser quotes all that it has read of a token.
  try {
    read();
  } catch (const std::exception& error) {
    std::string_view cause = error.what();
    if (cause.starts_with("[json.")) cause.remove_prefix(cause.find("] ") + 2);
    throw std::runtime_error(fmt::format("{}: {}", place, cause.substr(0, kLongestCause)));
  }
}

void ReadJsonFile(const std::filesystem::path& file, std::string_view kind, int schema,
                  const std::function<void(const Json&)>& read) {
  const std::string text = ReadWhole(file);
  ReadPart(fmt::format("{}: not a usable {}", file.string(), kind), [&] {
    if (text.empty()) throw std::runtime_error("it is empty");
    const Json json = ParseWithUniqueKeys(text);
    if (json.at("schema") != schema) {
      throw std::runtime_error(fmt::format("it has schema {}, and this version reads {}",
                                           json.at("schema").dump(), schema));
    }
    read(json);
  });
}

harness::Verdict VerdictIn(const Json& name) {
  const std::optional<harness::Verdict> verdict = harness::VerdictNamed(name.get<std::string>());
  if (!verdict) throw std::runtime_error(name.dump() + " is not a verdict");
  return *verdict;
}

}  // namespace ibconform::report
