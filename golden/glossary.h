// glossary.txt: how tshark names our fields, and each place where the two are known to part.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace ibconform::golden {

class Glossary {
 public:
  // Throws std::runtime_error if the file cannot be read.
  explicit Glossary(const std::filesystem::path& file);

  // The further words of the line that starts with these two. Null if there is none.
  const std::vector<std::string>* Find(const std::string& verb, const std::string& subject);
  // The lines that nobody has asked for.
  std::vector<std::string> Unused() const;

 private:
  std::map<std::string, std::vector<std::string>> lines_;
  std::set<std::string> used_;
};

}  // namespace ibconform::golden
