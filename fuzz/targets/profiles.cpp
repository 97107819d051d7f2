// Our TOML files: the profiles of subnet managers, and what a lab says of its subnet.
#include "conformance/targets/sm/external/profile.h"
#include "fuzz/files.h"
#include "fuzz/target.h"
#include "hwtests/lab.h"

namespace ibconform::fuzz {
namespace {

void ReadToml(ByteView bytes) {
  const std::string file = FileWith(TextOf(bytes));
  Accepts([&] { targets::Profile::Load(file); });
  hardware::Lab lab;
  if (Accepts([&] { lab = hardware::Lab::Read(file); }))
    Require(lab.mads_per_second > 0, "a lab's rate of MADs can be divided by");
}

const Target kProfiles("profiles", ReadToml);

}  // namespace
}  // namespace ibconform::fuzz
