// Standard output, whose failure ends no command early but makes each of them fail.
#pragma once

#include <optional>
#include <string>

namespace ibconform::cli {

void Print(const std::string& text);
// One line on standard error.
void Complain(const std::string& text);

// Why some of what anyone has printed is lost, if it is. A reader that has gone away, as `head`
// does, has lost nothing that it wanted.
std::optional<std::string> OutputTrouble();

}  // namespace ibconform::cli
