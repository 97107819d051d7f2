#include "conformance/targets/linux/initramfs.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <ranges>

#include "conformance/os/programs.h"

namespace ibconform::guest {
namespace {

constexpr std::array kFileDrivers{"virtio_pci", "9pnet_virtio", "9p", "overlay"};
constexpr std::array kStackDrivers{"ib_mthca", "ib_umad", "ib_uverbs", "rdma_ucm"};
// For `modprobe` in the guest, as far as the kernel has them.
constexpr std::array kOtherDrivers{"ib_ipoib", "rdma_rxe", "crc32_generic", "dummy", "ipv6"};

// The guest's root is the host's, under a layer of memory that takes all writes. The adapter is
// probed when a test has cabled it, and not before.
constexpr const char* kInit = R"sh(#!/busybox sh
set -e
/busybox mkdir -p /host /layer /new /proc /sys /tools
/busybox mount -t proc proc /proc
mount -t sysfs sysfs /sys
mv /lib/modules/all "/lib/modules/$(uname -r)"
modprobe -a {files}
echo 0 >/sys/bus/pci/drivers_autoprobe
modprobe -a {stack}
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
mount -t tmpfs layer /layer
mkdir /layer/upper /layer/work
mount -t overlay -o lowerdir=/host,upperdir=/layer/upper,workdir=/layer/work root /new
mount -t devtmpfs dev /new/dev
mkdir -p /new/dev/pts /new/dev/shm /new/dev/tools /new/lib/modules
mount -t devpts pts /new/dev/pts
ln -s /proc/self/fd /new/dev/fd
for name in 0:stdin 1:stdout 2:stderr; do ln -s "fd/${{name%:*}}" "/new/dev/${{name#*:}}"; done
for name in busybox modprobe rmmod; do ln /busybox "/tools/$name"; done
mount --bind /tools /new/dev/tools
for folder in /lib/modules /proc /sys; do mount --bind $folder /new$folder; done
ip link set lo up
hostname guest
ulimit -l unlimited
export PATH="/dev/tools:$(cat /path)" HOME=/root TERM=xterm
exec chroot /new "$(cat /agent)"
)sh";

// In the "newc" format.
class Archive {
 public:
  void Add(std::string_view name, mode_t mode, std::string_view content = "") {
    bytes_ += "070701";
    for (const size_t field : std::array<size_t, 13>{++files_, mode, 0, 0, 1, 0, content.size(), 0,
                                                     0, 0, 0, name.size() + 1, 0})
      bytes_ += fmt::format("{:08X}", field);
    AddPadded(std::string(name) + '\0');
    AddPadded(content);
  }

  std::string Finish() {
    Add("TRAILER!!!", 0);
    return std::move(bytes_);
  }

 private:
  void AddPadded(std::string_view part) {
    bytes_ += part;
    bytes_.resize((bytes_.size() + 3) / 4 * 4);
  }

  std::string bytes_;
  size_t files_ = 0;
};

void AddModules(Archive& archive, const Kernel& kernel) {
  std::vector<std::string> drivers(kFileDrivers.begin(), kFileDrivers.end());
  drivers.insert(drivers.end(), kStackDrivers.begin(), kStackDrivers.end());
  for (const char* driver : kOtherDrivers) {
    if (kernel.Has(driver)) drivers.emplace_back(driver);
  }
  std::set<std::string> modules;
  std::string built_in;
  for (const std::string& driver : drivers) {
    const std::vector<std::string> needed = kernel.ModulesFor(driver);
    if (needed.empty()) built_in += driver + ".ko\n";
    modules.insert(needed.begin(), needed.end());
  }

  for (const char* folder : {"lib", "lib/modules", "lib/modules/all"})
    archive.Add(folder, S_IFDIR | 0755);
  std::string dependencies;
  for (const std::string& module : modules) {
    archive.Add("lib/modules/all/" + module + ".ko", S_IFREG | 0644, kernel.ReadModule(module));
    const std::vector<std::string> needed = kernel.ModulesFor(module);
    for (const std::string& name : std::views::reverse(needed))
      dependencies += name == module ? name + ".ko:" : " " + name + ".ko";
    dependencies += '\n';
  }
  archive.Add("lib/modules/all/modules.dep", S_IFREG | 0644, dependencies);
  archive.Add("lib/modules/all/modules.builtin", S_IFREG | 0644, built_in);
}

}  // namespace

std::string MakeInitramfs(const Kernel& kernel) {
  const std::filesystem::path tools = os::UnpackedTools();
  if (!std::filesystem::exists(tools / "bin/busybox"))
    throw std::runtime_error("there is no static busybox: `ci/setup linux` fetches it");
  Archive archive;
  archive.Add("busybox", S_IFREG | 0755, ReadFile(tools / "bin/busybox"));
  archive.Add("init", S_IFREG | 0755,
              fmt::format(kInit, fmt::arg("files", fmt::join(kFileDrivers, " ")),
                          fmt::arg("stack", fmt::join(kStackDrivers, " "))));
  archive.Add("path", S_IFREG | 0644, os::ExtendedPath());
  archive.Add("agent", S_IFREG | 0644, os::FindProgram("ibconform-agent").string());
  AddModules(archive, kernel);
  return archive.Finish();
}

}  // namespace ibconform::guest
