// `ibconform-agent` does what a test asks of the upper side of a stack. As a guest's first process
// it takes turns with the tester. Anywhere else it is given the number of a descriptor, or `-` for
// its standard input and output. With an adapter's name it serves those too, as the far end of
// `--peer`.
#include <fcntl.h>
#include <unistd.h>

#include <cctype>
#include <csignal>
#include <cstdio>

#include "conformance/agent/program/guest.h"
#include "conformance/agent/program/instruments.h"
#include "conformance/agent/program/libraries.h"
#include "conformance/agent/program/verbs_process.h"

namespace ibconform::agent {
namespace {

std::unique_ptr<Session> Open(const std::string& own_device, const Message& request,
                              Outlet outlet) {
  switch (request.kind) {
    case Kind::kBindDriver:
      BindDriver();
      return nullptr;
    case Kind::kUnbindDriver:
      UnbindDriver();
      return nullptr;
    case Kind::kUnloadModules:
      UnloadModules();
      return nullptr;
    case Kind::kReadInstruments:
      TellCounters(outlet);
      return nullptr;
    case Kind::kRun:
      return RunCommand(request, outlet);
    case Kind::kOpenRelay:
      return OpenRelay(outlet);
    case Kind::kOpenMads:
      return OpenMads(own_device.substr(0, own_device.find(':')), request, outlet);
    case Kind::kOpenCm:
      return OpenConnections(outlet);
    case Kind::kOpenVerbs:
      return OpenVerbsInOwnProcess(request);
    case Kind::kOpenInterface:
      return OpenInterface(request, outlet);
    case Kind::kOpenNic:
      return OpenNic(request, outlet);
    case Kind::kOpenDescription: {
      const std::string named = WordsIn(request.body).at(0);
      return OpenDescription(named.empty() ? own_device : named, AddSoftware);
    }
    default:
      throw Refused(EBADF, "the handle has no session, and the request opens none");
  }
}

// The agent then ends as it does when the tester goes, and so undoes what it has made.
void EndInput(int /*signal*/) {
  const int error = errno;
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  errno = error;
}

void Main(const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "" : arguments[0];
  const bool names_device = arguments.size() == 1 && std::isalpha(static_cast<uint8_t>(first[0]));
  Agent agent(std::bind_front(Open, names_device ? first : ""));
  if (getpid() == 1 && arguments.empty()) TakeTurns(agent);
  if (first == "--load") {
    ShowMappings({arguments.begin() + 1, arguments.end()});
  } else if (first == "-" || names_device) {
    for (const int number : {SIGHUP, SIGTERM}) signal(number, EndInput);
    agent.Serve(STDIN_FILENO, STDOUT_FILENO);
  } else if (!first.empty() && first.find_first_not_of("0123456789") == std::string::npos) {
    agent.Serve(std::stoi(first), std::stoi(first));
  } else {
    throw std::runtime_error(
        "this program is started by ibconform, as in: --peer 'ssh HOST ibconform-agent "
        "DEVICE[:PORT]'");
  }
}

}  // namespace
}  // namespace ibconform::agent

int main(int argc, char** argv) try {
  signal(SIGPIPE, SIG_IGN);
  ibconform::agent::Main({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "ibconform-agent: %s\n", error.what());
  return 2;
}
