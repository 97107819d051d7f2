// ibconform-sm: the reference subnet manager on a libibumad port.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "reference/manager/manager.h"
#include "reference/manager/umad/port_choice.h"
#include "reference/manager/umad/serve.h"

namespace {

constexpr int kCannotStart = 2;

void Say(std::string_view line) { fmt::print(stderr, "ibconform-sm: {}\n", line); }

// OpenSM cannot read such a file either, and the parser would only quote its bytes.
void RequirePlainText(const std::string& path, std::string_view text) {
  const auto refuse = [&](std::string_view cause) {
    throw std::invalid_argument(fmt::format("cannot read {}: {}", path, cause));
  };
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    refuse("it is in UTF-16; save it as UTF-8");
  for (const char* mark : {"\x1F\x8B", "BZh91AY", "\3757zXZ", "\x28\xB5\x2F\xFD"}) {
    if (text.starts_with(mark)) refuse("it is compressed; unpack it first");
  }
  if (text.find('\0') != std::string_view::npos) refuse("it is not plain text");
}

std::string TextOf(const std::string& path) {
  const std::ifstream file(path);
  if (!file) throw std::invalid_argument("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  RequirePlainText(path, text.view());
  return text.str();
}

void AddSetting(CLI::App& app, const ib::sm::Setting& setting, ib::sm::Config& config) {
  std::string flag = fmt::format("--{}", setting.name);
  std::ranges::replace(flag, '_', '-');
  const bool is_file = setting.name == "partitions";
  const auto set = [&config, setting, is_file](const std::string& value) {
    config.Set(setting.name, is_file ? TextOf(value) : value);
  };
  CLI::Option* option =
      app.add_option_function<std::string>(flag, set, std::string(setting.meaning));
  option->option_text(is_file ? "FILE" : "VALUE");
  if (is_file) option->check(CLI::ExistingFile);
}

// What follows a mistyped option may be a key, so no value is quoted.
[[noreturn]] void RefuseExtra(const std::string& word) {
  throw std::invalid_argument("not expected: " + (word.starts_with('-')
                                                      ? word.substr(0, word.find('='))
                                                      : "a value without an option"));
}

int Run(int argc, char** argv) {
  CLI::App app(
      "The reference subnet manager and administrator. It takes over the subnet of a port, "
      "and runs until it is ended. Defaults are in brackets.",
      "ibconform-sm");
  ib::sm::Config config;
  config.log = Say;
  std::string device;
  std::optional<int> port_number;
  bool only_check = false;
  app.set_version_flag("--version", "ibconform-sm " IBCONFORM_VERSION);
  app.add_option("--device", device, "The device, such as mlx5_0 (needed on real hardware)");
  app.add_option("--port", port_number, "Its port (needed if a real device has several)")
      ->check(CLI::Range(0, 254));
  app.add_flag("--check", only_check, "Check the settings, and exit without touching any port");
  for (const ib::sm::Setting& setting : ib::sm::AllSettings()) AddSetting(app, setting, config);
  app.allow_extras();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  if (app.remaining_size() > 0) RefuseExtra(app.remaining().front());
  if (only_check) {
    fmt::print("{}", ib::sm::Describe(config.partitions));
    return 0;
  }
  const ib::manager::PortName chosen =
      ib::manager::ChoosePort(ib::manager::LocalPorts(), device, port_number);
  ib::manager::UmadPort port(chosen.device, chosen.number);
  ib::manager::Serve(*ib::manager::MakeManager(config), port);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ibconform-sm: %s\n", error.what());
    return kCannotStart;
  }
}
