#include "conformance/cli/sm_choice.h"

#include <fmt/format.h>

#include "conformance/targets/reference.h"
#include "conformance/targets/sm_identity.h"

namespace ibconform::cli {

std::optional<targets::SmProgram> FindExternalSm(const SmOptions& sm) {
  if (sm.program != "reference") return targets::SmProgram::Find(sm.program, sm.profile);
  if (!sm.profile.empty())
    throw std::runtime_error("the reference SM takes no --profile; give --sm PROGRAM");
  return std::nullopt;
}

std::unique_ptr<harness::Target> SmTarget(const SmOptions& sm, targets::ChannelKind channel) {
  const std::optional<targets::SmProgram> program = FindExternalSm(sm);
  return program ? ExternalSmTarget(Identify(*program), channel) : ReferenceTarget(channel);
}

std::string CannotStartText(const SmOptions& sm, const std::string& cause) {
  return fmt::format("cannot start {}: {}", sm.program, cause);
}

}  // namespace ibconform::cli
