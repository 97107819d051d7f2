#include "conformance/targets/linux/machine.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <sstream>

#include "conformance/os/process.h"
#include "conformance/os/programs.h"
#include "conformance/targets/linux/initramfs.h"

namespace ibconform::guest {
namespace {

constexpr size_t kRamSize = size_t{1} << 30;

// With -icount the guest's clock counts instructions, at 4 ns each, and skips what is idle. A
// second processor would lose accesses to the proxy.
constexpr const char* kQemuOptions = R"(
  -machine q35,memory-backend=ram,sata=off,smbus=off,i8042=off -accel tcg -cpu qemu64,+rdrand -smp 1
  -icount shift=2,sleep=off -nodefaults -no-user-config -nic none -display none -no-reboot
  -object memory-backend-file,id=ram,share=on,size={ram_size},mem-path=/proc/self/fd/{ram}
  -object memory-backend-file,id=box,share=on,size={box_size},mem-path=/proc/self/fd/{box}
  -device ivshmem-plain,memdev=box,addr={box_slot}
  -device x-pci-proxy-dev,id=hca,fd={proxy},addr={hca_slot}
  -chardev socket,id=qt,fd={qtest} -object qtest,id=qtest,chardev=qt,log=none
  -chardev file,id=console,path=/proc/self/fd/{console},append=on -serial chardev:console
  -fsdev local,id=root,path=/,security_model=none,readonly=on,multidevs=remap
  -device virtio-9p-pci,fsdev=root,mount_tag=host,addr=6
  -initrd /proc/self/fd/{initramfs})";

constexpr const char* kKernelOptions =
    "console=ttyS0 loglevel=5 panic=-1 oops=panic softlockup_panic=1 "
    "sysctl.kernel.hung_task_panic=1 mitigations=off cryptomgr.notests tsc=reliable "
    "audit=0 lsm=capability net.ifnames=0";

std::string KernelOptions() {
  const char* const more = getenv("IBCONFORM_KERNEL_OPTIONS");
  return fmt::format("{} {}", kKernelOptions, more ? more : "");
}

Descriptor MemoryFile() {
  return Descriptor(OrThrow(memfd_create("ibconform", MFD_CLOEXEC), "memfd_create"));
}

std::string PathOf(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

std::filesystem::path FindQemu() {
  try {
    return os::FindProgram("qemu-system-x86_64");
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}; `ci/setup linux` installs it", error.what()));
  }
}

}  // namespace

SharedMemory::SharedMemory(size_t size) : file_(MemoryFile()) {
  OrThrow(ftruncate(file_.get(), static_cast<off_t>(size)), "ftruncate");
  void* const place = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  OrThrow(place == MAP_FAILED ? -1 : 0, "mmap");
  bytes_ = {static_cast<uint8_t*>(place), size};
}

SharedMemory::~SharedMemory() { munmap(bytes_.data(), bytes_.size()); }

BootFiles::BootFiles(const Software& software)
    : kernel(software.kernel), qemu(FindQemu()), initramfs(MemoryFile()) {
  const std::string archive = MakeInitramfs(kernel);
  OrThrow(write(initramfs.get(), archive.data(), archive.size()), "the initramfs");
}

Machine::Machine(const BootFiles& files)
    : ram_(kRamSize), state_(new(state_memory_.bytes().data()) State()), console_(MemoryFile()) {
  auto [proxy, qemus_proxy] = os::SocketPair();
  auto [qtest, qemus_qtest] = os::SocketPair();
  bus_ = QemuProxy(std::move(proxy), std::move(qtest), agent::kAdapterSlot);

  os::Command command{
      .arguments = {files.qemu, "-kernel", files.kernel.image(), "-append", KernelOptions()},
      .log = PathOf(console_),
      .inherited = {ram_.descriptor(), mailbox_.descriptor(), qemus_proxy.get(), qemus_qtest.get(),
                    files.initramfs.get(), console_.get()},
      .view = {.in_reach = {files.kernel.image()}}};
  std::istringstream options(fmt::format(
      kQemuOptions, fmt::arg("ram", ram_.descriptor()), fmt::arg("ram_size", kRamSize),
      fmt::arg("box", mailbox_.descriptor()), fmt::arg("box_size", agent::kMailboxSize),
      fmt::arg("box_slot", agent::kMailboxSlot), fmt::arg("hca_slot", agent::kAdapterSlot),
      fmt::arg("proxy", qemus_proxy.get()), fmt::arg("qtest", qemus_qtest.get()),
      fmt::arg("console", console_.get()), fmt::arg("initramfs", files.initramfs.get())));
  for (std::string word; options >> word;) command.arguments.push_back(word);
  qemu_.emplace(command);
}

Duration Machine::ProcessorTime() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(qemu_->id(), &clock) == 0) clock_gettime(clock, &used);
  return used.tv_sec * 1s + Duration(used.tv_nsec);
}

agent::Mailbox& Machine::mailbox() const {
  return *reinterpret_cast<agent::Mailbox*>(mailbox_.bytes().data());
}

std::string Machine::ReadConsole() const {
  std::string text = ReadFile(PathOf(console_)).substr(state_->console_read);
  state_->console_read += text.size();
  std::erase(text, '\r');
  return text;
}

}  // namespace ibconform::guest
