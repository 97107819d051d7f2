#include "conformance/cli/sm_choice.h"

#include <fmt/format.h>

#include "conformance/targets/reference.h"

namespace ibconform::cli {

std::optional<targets::SmProgram> FindExternalSm(const SmOptions& sm) {
  if (sm.program != "reference") return targets::SmProgram::Find(sm.program, sm.profile);
  if (!sm.profile.empty())
    throw std::runtime_error("the reference SM takes no --profile; give --sm PROGRAM");
  return std::nullopt;
}

std::unique_ptr<harness::Target> SmTarget(const SmOptions& sm, targets::ChannelKind channel) {
  const std::optional<targets::SmProgram> program = FindExternalSm(sm);
  return program ? ExternalSmTarget(*program, channel) : ReferenceTarget(channel);
}

std::string CannotStartText(const SmOptions& sm, const std::string& cause) {
  const bool has_profile = sm.program == "reference" || !sm.profile.empty() ||
                           targets::Profile::For(sm.program).default_sa_key();
  return fmt::format(
      "cannot start {}: {}{}", sm.program, cause,
      has_profile ? "" : "\nIt has no profile. If it runs OpenSM, add --profile opensm.");
}

}  // namespace ibconform::cli
