#include "conformance/cli/arguments.h"

#include <algorithm>
#include <span>

#include "conformance/report/folder.h"

namespace ibconform::cli {
namespace {

// Those before "--", with each --NAME=VALUE as two.
std::vector<std::string> OwnWords(const std::vector<std::string>& words) {
  std::vector<std::string> own;
  for (const std::string& word : std::span(words.begin(), std::ranges::find(words, "--"))) {
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    own.push_back(word.substr(0, equals));
    if (equals != std::string::npos) own.push_back(word.substr(equals + 1));
  }
  return own;
}

bool IsAnyOf(const std::string& word, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, word) > 0;
}

}  // namespace

void WithdrawEarlierReports(const std::vector<std::string>& words) {
  const std::vector<std::string> own = OwnWords(words);
  const auto command = std::ranges::find_if(own, [](const std::string& word) {
    return IsAnyOf(word, {"run", "merge", "check"}) || !word.starts_with('-');
  });
  const auto asks_for_help = [](const std::string& word) {
    return IsAnyOf(word, {"-h", "--help"});
  };
  if (command == own.end() || !IsAnyOf(*command, {"run", "merge", "check"}) ||
      std::ranges::any_of(own, asks_for_help))
    return;

  std::vector<std::filesystem::path> folders;
  std::vector<std::filesystem::path> others(std::ranges::find(words, "--"), words.end());
  for (auto word = command + 1; word != own.end(); ++word)
    (word[-1] == "--out" ? folders : others).emplace_back(*word);
  // Any other word may name an input, or for `merge` the folder of one.
  std::vector<std::filesystem::path> inputs = others;
  if (*command == "merge") {
    for (const auto& other : others) inputs.push_back(other / report::kJsonFile);
  }
  for (const std::filesystem::path& folder : folders) {
    if (!folder.empty()) report::WithdrawReports(folder, inputs);
  }
}

void RequireNoEmptyValue(const std::vector<std::string>& words) {
  const std::vector<std::string> own = OwnWords(words);
  const auto option = std::ranges::adjacent_find(own, [](const auto& word, const auto& next) {
    return word.starts_with('-') && next.empty();
  });
  if (option != own.end()) throw std::runtime_error(*option + ": must not be empty");
}

// It swallows a "--" that follows an option whose value is optional, so that one is doubled.
std::vector<std::string> ForTheParser(std::vector<std::string> words) {
  const auto mark = std::ranges::find(words, "--");
  auto option = std::make_reverse_iterator(mark);
  if (option != words.rend() && !option->starts_with('-')) ++option;
  if (mark != words.end() && option != words.rend() && *option == "--linux")
    words.insert(mark, "--");
  std::ranges::reverse(words);
  return words;
}

}  // namespace ibconform::cli
