#include "conformance/harness/check_log.h"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <set>

#include "conformance/harness/recorder.h"

namespace ibconform::harness {

void LogCheck(const TestCase& test, const Check& check, bool held) {
  static const char* const file = getenv("IBCONFORM_CHECK_LOG");
  if (!file) return;
  const std::vector<const spec::Requirement*>& rules = test.verifies.requirements;
  const spec::Requirement* rule =
      check.requirement || rules.size() > 1 ? check.requirement : rules.at(0);
  const std::string line = fmt::format("{}\t{}\t{}\t{}\t{}\n", test.id,
                                       SourcePlace(check.where.file_name(), check.where.line()),
                                       rule ? rule->id : "-", held ? "held" : "failed", check.name);
  static std::set<std::string> written;
  if (written.insert(line).second) std::ofstream(file, std::ios::app) << line;
}

}  // namespace ibconform::harness
