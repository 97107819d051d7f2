// What must be read from the words of a command line before, or despite, their parser.
#pragma once

#include <string>
#include <vector>

namespace ibconform::cli {

// Clears the folder of --out for `run`, `merge` and `check`, also if the words will be refused.
void WithdrawEarlierReports(const std::vector<std::string>& words);

// An empty value is most likely a variable that was not set. CLI11 would take it for no value, or
// take the next word in its place. Throws std::runtime_error.
void RequireNoEmptyValue(const std::vector<std::string>& words);

// In the order in which CLI11 takes them.
std::vector<std::string> ForTheParser(std::vector<std::string> words);

}  // namespace ibconform::cli
