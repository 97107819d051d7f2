#include "golden/glossary.h"

#include <fmt/format.h>

#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace ibconform::golden {

Glossary::Glossary(const std::filesystem::path& file) {
  std::ifstream text(file);
  if (!text) throw std::runtime_error("cannot read " + file.string());
  for (std::string line; std::getline(text, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    std::string verb;
    std::string subject;
    if (!(words >> verb >> subject)) continue;
    lines_[fmt::format("{} {}", verb, subject)].assign(std::istream_iterator<std::string>(words),
                                                       {});
  }
}

const std::vector<std::string>* Glossary::Find(const std::string& verb,
                                               const std::string& subject) {
  const auto line = lines_.find(verb + " " + subject);
  if (line == lines_.end()) return nullptr;
  used_.insert(line->first);
  return &line->second;
}

std::vector<std::string> Glossary::Unused() const {
  std::vector<std::string> unused;
  for (const auto& [start, rest] : lines_) {
    if (!used_.contains(start) && !start.starts_with("mended ")) unused.push_back(start);
  }
  return unused;
}

}  // namespace ibconform::golden
