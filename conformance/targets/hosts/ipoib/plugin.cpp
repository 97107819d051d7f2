#include "conformance/targets/hosts/ipoib/plugin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <array>

#include "conformance/os/descriptor.h"
#include "conformance/targets/hosts/ipoib/guard.h"

namespace ibconform::targets::ipoib {
namespace {

// Says what is wrong with a table, if anything is. Its version is read before its size is trusted.
std::string FlawIn(const ibc_plugin* table) {
  if (!table) return "it gives no function table";
  if (table->version != IBC_IPOIB_VERSION) {
    return fmt::format("it is for version {} of the plug-in interface, and this program has {}",
                       table->version, IBC_IPOIB_VERSION);
  }
  if (table->size < sizeof(ibc_plugin)) {
    return fmt::format("its function table has {} bytes, and version {} needs {}", table->size,
                       IBC_IPOIB_VERSION, sizeof(ibc_plugin));
  }
  const std::initializer_list<std::pair<const char*, bool>> members{
      {"name", table->name},
      {"open", table->open},
      {"close", table->close},
      {"get_status", table->get_status},
      {"set_up", table->set_up},
      {"set_groups", table->set_groups},
      {"send", table->send},
      {"on_port_event", table->on_port_event},
      {"on_sent", table->on_sent},
      {"on_received", table->on_received},
      {"on_sa_answer", table->on_sa_answer}};
  for (const auto& [name, present] : members) {
    if (!present) return fmt::format("its function table has no `{}`", name);
  }
  return "";
}

std::string TryLoading(const std::filesystem::path& library, const ibc_plugin*& table) {
  // A name with no slash would be looked for among the system's libraries.
  void* const handle = dlopen(std::filesystem::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) return dlerror();
  void* const entry = dlsym(handle, "ibconform_ipoib_plugin");
  if (!entry) return "it does not export ibconform_ipoib_plugin";
  table = reinterpret_cast<decltype(&ibconform_ipoib_plugin)>(entry)();
  return FlawIn(table);
}

std::runtime_error CannotLoad(const std::filesystem::path& library, std::string_view why) {
  return std::runtime_error(fmt::format("cannot load {}: {}", library.string(), why));
}

[[noreturn]] void ReportOn(const std::filesystem::path& library, int pipe) {
  std::string text;
  try {
    text = fmt::format("+{}", Plugin::Load(library).table->name);
  } catch (const std::exception& error) {
    text = fmt::format("-{}", error.what());
  }
  _exit(write(pipe, text.data(), text.size()) < 0 ? 1 : 0);
}

}  // namespace

Plugin Plugin::Load(const std::filesystem::path& library) {
  Plugin plugin{.guarded = true};
  std::string flaw;
  if (const auto failure = RunGuarded([&] { flaw = TryLoading(library, plugin.table); }))
    flaw = "it " + *failure;
  if (!flaw.empty()) throw CannotLoad(library, flaw);
  return plugin;
}

std::string Plugin::Examine(const std::filesystem::path& library) {
  std::array<int, 2> ends{};
  OrThrow(pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK), "pipe2");
  const Descriptor from_child(ends[0]);
  const Descriptor to_parent(ends[1]);
  fflush(nullptr);
  const pid_t child = OrThrow(fork(), "fork");
  if (child == 0) ReportOn(library, to_parent.get());
  waitpid(child, nullptr, 0);

  std::array<char, 1024> text{};
  if (read(from_child.get(), text.data(), text.size() - 1) <= 0)
    throw CannotLoad(library, "it ended the process that loaded it");
  if (text[0] == '-') throw std::runtime_error(&text[1]);
  return &text[1];
}

}  // namespace ibconform::targets::ipoib
