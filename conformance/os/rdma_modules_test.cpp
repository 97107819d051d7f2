#include "conformance/os/rdma_modules.h"

#include <gmock/gmock.h>

#include <fstream>

#include "conformance/os/scratch.h"

namespace ibconform::os {
namespace {

namespace fs = std::filesystem;
using testing::Pair;

TEST(ModuleFacts, NameTheCoreItsHoldersAndTheDriver) {
  const Scratch sys;
  const fs::path modules = sys.path() / "module";
  const fs::path driver = sys.path() / "class/infiniband/mlx5_0/device/driver";
  for (const char* folder : {"ib_core/holders/ib_umad", "ib_umad/notes", "mlx5_core", "ext4"})
    fs::create_directories(modules / folder);
  fs::create_directories(driver);
  fs::create_symlink(modules / "mlx5_core", driver / "module");
  std::ofstream(modules / "mlx5_core/version") << "24.10-1\n";
  std::ofstream(modules / "ib_umad/notes/.note.gnu.build-id")
      << std::string(16, '\0') << "\xAB\x01";

  EXPECT_THAT(ModuleFacts(sys.path(), "mlx5_0"),
              testing::ElementsAre(Pair("module ib_core", "the kernel shows no version"),
                                   Pair("module ib_umad", "build-id:ab01"),
                                   Pair("module mlx5_core", "version 24.10-1")));
}

}  // namespace
}  // namespace ibconform::os
