// ibconform-sm: the reference subnet manager on a libibumad port.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "reference/manager/manager.h"
#include "reference/manager/umad/serve.h"

namespace {

constexpr int kCannotStart = 2;

void Say(std::string_view line) { fmt::print(stderr, "ibconform-sm: {}\n", line); }

std::string TextOf(const std::string& path) {
  const std::ifstream file(path);
  if (!file) throw std::invalid_argument("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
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

int Run(int argc, char** argv) {
  CLI::App app(
      "The reference subnet manager and administrator. It takes over the subnet of a port, "
      "and runs until it is ended. Defaults are in brackets.",
      "ibconform-sm");
  ib::sm::Config config;
  config.log = Say;
  std::string device;
  int port_number = 0;
  bool only_check = false;
  app.set_version_flag("--version", "ibconform-sm " IBCONFORM_VERSION);
  app.add_option("--device", device, "The device, such as mlx5_0 (the first with a live port)");
  app.add_option("--port", port_number, "Its port (the first that is live)")
      ->check(CLI::Range(0, 254));
  app.add_flag("--check", only_check, "Check the settings, and exit without touching any port");
  for (const ib::sm::Setting& setting : ib::sm::AllSettings()) AddSetting(app, setting, config);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  if (only_check) {
    fmt::print("{}", ib::sm::Describe(config.partitions));
    return 0;
  }
  ib::manager::UmadPort port(device, port_number);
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
