// `ibconform-on NODE COMMAND...` runs a command in another guest of the fabric, as ssh would. Its
// own guest's agent carries its messages to the tester, which starts the command.
#include <poll.h>

#include <cstdio>
#include <filesystem>

#include "conformance/agent/relay_address.h"
#include "conformance/agent/stream.h"
#include "conformance/os/descriptor.h"
#include "conformance/os/ending.h"

namespace ibconform::agent {
namespace {

void WriteAll(int output, ByteView bytes) {
  while (!bytes.empty())
    bytes = bytes.subspan(OrThrow(write(output, bytes.data(), bytes.size()), "write"));
}

// Empty at the end.
Bytes ReadSome(int input) {
  Bytes bytes(16384);
  bytes.resize(std::max<ssize_t>(0, read(input, bytes.data(), bytes.size())));
  return bytes;
}

void Send(const Descriptor& relay, const Message& message) {
  Stream stream;
  stream.Put(message);
  WriteAll(relay.get(), stream.bytes());
}

// Returns the command's exit status.
int PassInputAndOutput(const Descriptor& relay) {
  std::array<pollfd, 2> ready{{{STDIN_FILENO, POLLIN}, {relay.get(), POLLIN}}};
  for (Stream inbox;;) {
    poll(ready.data(), ready.size(), -1);
    if (ready[0].revents) {
      const Message input{.kind = Kind::kInput, .body = ReadSome(STDIN_FILENO)};
      Send(relay, input);
      if (input.body.empty()) ready[0].fd = -1;
    }
    if (!ready[1].revents) continue;
    const Bytes received = ReadSome(relay.get());
    if (received.empty()) throw std::runtime_error("the fabric has ended");
    inbox.Append(received);
    while (const std::optional<Message> news = inbox.Take()) {
      if (news->kind == Kind::kExit) return os::Ending(news->value).shell_status();
      WriteAll(news->value == 1 ? STDOUT_FILENO : STDERR_FILENO, news->body);
    }
  }
}

int RunOnOtherGuest(std::vector<std::string> words) {
  if (words.size() > 1 && words[1] == "--") words.erase(words.begin() + 1);
  if (words.size() < 2) throw std::runtime_error("usage: ibconform-on NODE COMMAND...");
  const Descriptor relay(OrThrow(socket(AF_UNIX, SOCK_STREAM, 0), "socket"));
  if (connect(relay.get(), RelayAddress(), sizeof(sockaddr_un)) < 0)
    throw std::runtime_error("this works only in a guest of `ibconform fabric --linux`");
  words.insert(words.begin() + 1, std::filesystem::current_path());
  Message request{.kind = Kind::kRun};
  request.Add(Terminal{});
  for (const std::string& word : words) request.AddWord(word);
  Send(relay, request);
  return PassInputAndOutput(relay);
}

}  // namespace
}  // namespace ibconform::agent

int main(int argc, char** argv) try {
  return ibconform::agent::RunOnOtherGuest({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "ibconform-on: %s\n", error.what());
  return 2;
}
