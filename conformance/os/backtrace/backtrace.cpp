#include "conformance/os/backtrace/backtrace.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

namespace ibconform::os {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFramesShown = 16;
constexpr size_t kLongestName = 120;

template <class Type>
using Allocated = std::unique_ptr<Type, decltype([](void* memory) { free(memory); })>;

// Without its version, and in C++ without its parameters.
std::string NameOfFunction(const char* symbol) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  const Allocated<char> plain(std::string_view(symbol).starts_with("_Z")
                                  ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                  : nullptr);
  std::string name = plain ? plain.get() : symbol;
  for (size_t at = 0; (at = name.find(kUnnamed)) != std::string::npos;)
    name.erase(at, kUnnamed.size());
  return name.substr(0, std::min(name.find_first_of("@("), kLongestName));
}

std::string Place(const char* file, uint64_t line) {
  return file ? fmt::format("at {}:{}", fs::path(file).filename().string(), line) : "";
}

std::string PlaceOfCall(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file);
  dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line);
  dwarf_getsrcfiles(&unit, &files, nullptr);
  return Place(dwarf_filesrc(files, file, nullptr, nullptr), line);
}

// Adds a frame for each function that is inlined at the address. Returns the place in the one that
// holds them all, which is empty without debug information.
std::string AddInlined(Dwfl_Module* module, uint64_t address, std::vector<std::string>& frames) {
  int line = 0;
  const char* const file =
      dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr, nullptr, nullptr);
  std::string place = Place(file, line);
  Dwarf_Addr bias = 0;
  Dwarf_Die* const unit = dwfl_module_addrdie(module, address, &bias);
  Dwarf_Die* scopes = nullptr;
  if (dwarf_getscopes(unit, address - bias, &scopes) <= 0) return place;
  // Those are the scopes around an inlined function's definition, and these around its call.
  const Allocated<Dwarf_Die> innermost(scopes);
  const int count = dwarf_getscopes_die(innermost.get(), &scopes);
  if (count <= 0) return place;
  const Allocated<Dwarf_Die> owner(scopes);
  for (Dwarf_Die& scope : std::span(scopes, count)) {
    if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
    const char* const name = dwarf_diename(&scope);
    frames.push_back(fmt::format("{} {}", name ? name : "?", place));
    place = PlaceOfCall(*unit, scope);
  }
  return place;
}

class MappedFiles {
 public:
  explicit MappedFiles(std::string maps) {
    const std::unique_ptr<FILE, int (*)(FILE*)> text(fmemopen(maps.data(), maps.size(), "r"),
                                                     fclose);
    if (text) dwfl_linux_proc_maps_report(session_.get(), text.get());
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  bool IsOursOrTheLibrarys(uint64_t address) const {
    const fs::path file = FileAt(address);
    const std::string name = file.filename();
    return name.starts_with("libc.so") || name.starts_with("libibconform-") ||
           file == fs::read_symlink("/proc/self/exe");
  }

  // Returns the name of its function, if it has one.
  std::string AddFramesAt(uint64_t address, std::vector<std::string>& frames) const {
    Dwfl_Module* const module = dwfl_addrmodule(session_.get(), address);
    GElf_Addr bias = 0;
    if (!dwfl_module_getelf(module, &bias)) {
      frames.push_back(fmt::format("{:#x}", address));
      return "";
    }
    std::string place = AddInlined(module, address, frames);
    if (place.empty())
      place = fmt::format("in {}+{:#x}", FileAt(address).filename().string(), address - bias);
    const char* const symbol = dwfl_module_addrname(module, address);
    const std::string function = symbol ? NameOfFunction(symbol) : "?";
    frames.push_back(fmt::format("{} {}", function, place));
    return function;
  }

 private:
  fs::path FileAt(uint64_t address) const {
    const char* const name = dwfl_module_info(dwfl_addrmodule(session_.get(), address), nullptr,
                                              nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    return name ? name : "";
  }

  // This finds what a -dbgsym package installs. libdwfl's usual search would ask debuginfod too.
  static constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{dwfl_begin(&kCallbacks), dwfl_end};
};

}  // namespace

std::string BacktraceIn(const fs::path& record, Code code) {
  std::ifstream input(record);
  std::string maps;
  std::getline(input, maps, '\0');
  std::vector<uint64_t> addresses;
  for (uint64_t address = 0; input.read(reinterpret_cast<char*>(&address), sizeof address);)
    addresses.push_back(address);
  if (addresses.empty()) return "";

  const MappedFiles files(maps);
  while (code == Code::kForeign && addresses.size() > 1 &&
         files.IsOursOrTheLibrarys(addresses.back()))
    addresses.pop_back();
  std::vector<std::string> frames;
  for (const uint64_t address : addresses) {
    if (frames.size() > kMostFramesShown || files.AddFramesAt(address, frames) == "main") break;
  }
  std::string text = ". Its backtrace:";
  for (const std::string& frame : frames | std::views::take(kMostFramesShown))
    text += "\n  " + frame;
  return frames.size() > kMostFramesShown ? text + "\n  ..." : text;
}

}  // namespace ibconform::os
