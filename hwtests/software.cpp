#include "hwtests/software.h"

#include <fmt/format.h>
#include <unistd.h>

#include "conformance/os/digest.h"
#include "conformance/os/mappings.h"

namespace ibconform::hardware {

namespace fs = std::filesystem;

// The file libibverbs.so.1.14.44.0 is version 1.14.44.0 of libibverbs.so.1.
Facts::value_type FactOfLibrary(const fs::path& file, const std::string& digest) {
  constexpr std::string_view kInfix = ".so.";
  const std::string name = file.filename();
  const size_t infix = name.find(kInfix);
  if (infix == std::string::npos) return {"library " + name, digest};
  const size_t version = infix + kInfix.size();
  return {"library " + name.substr(0, name.find('.', version)),
          fmt::format("{}, {}", name.substr(version), digest)};
}

Facts LibraryFacts(const std::optional<fs::path>& provider) {
  Facts facts;
  for (const fs::path& file : os::FilesMappedBy(getpid())) {
    const std::string name = file.filename();
    if (name.starts_with("libibverbs.") || name.starts_with("libibumad.") || file == provider)
      facts.insert(FactOfLibrary(file, os::DigestOf(file)));
  }
  return facts;
}

}  // namespace ibconform::hardware
