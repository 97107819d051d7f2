#include "conformance/agent/remote/switchboard.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>

#include <csignal>
#include <map>
#include <set>

#include "conformance/agent/remote/peer.h"
#include "conformance/agent/stream.h"
#include "conformance/os/process.h"
#include "conformance/os/reap.h"

namespace ibconform::remote {
namespace {

constexpr Duration kTimeBetweenKeepAlives = 5s;
constexpr std::chrono::seconds kLongestSilence = 60s;

// A message that carries one descriptor.
struct Handover {
  Handover() = default;
  Handover(const Handover&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

struct Connection {
  pollfd Awaited() const {
    return {socket.get(), static_cast<short>(outbox.bytes().empty() ? POLLIN : POLLIN | POLLOUT)};
  }

  // Returns whether the other end is still there.
  bool Exchange() {
    const ByteView unsent = outbox.bytes();
    outbox.Drop(std::max<ssize_t>(
        0, send(socket.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL)));
    std::array<uint8_t, 65536> buffer;
    for (size_t taken = 0; taken < agent::kLongestBody;) {
      const ssize_t size = recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
      if (size <= 0) return size < 0 && errno == EAGAIN;
      inbox.Append(ByteView(buffer).first(size));
      taken += size;
    }
    return true;
  }

  Descriptor socket;
  agent::Stream inbox{};
  agent::Stream outbox{};
  std::set<uint32_t> handles{};  // Of a line: those that it has used and not closed.
};

// The agent sees a line's number in the upper half of each handle. Line 0 is our own.
class Exchange {
 public:
  Exchange(int calls, Descriptor agent) : calls_(calls), agent_{std::move(agent)} {}

  // Until the run ends. Throws std::runtime_error if the peer is lost.
  void Run() {
    do {
      KeepAlive();
      Wait();
      std::erase_if(lines_, [this](auto& line) { return !Serve(line.first, *line.second); });
      const bool is_there = agent_.Exchange();
      while (std::optional<agent::Message> message = agent_.inbox.Take())
        Deliver(std::move(*message));
      if (!is_there) throw std::runtime_error("its command has ended");
    } while (TakeCall());
  }

 private:
  static Instant Now() { return std::chrono::steady_clock::now(); }

  void Wait() const {
    std::vector<pollfd> awaited{{calls_, POLLIN}, agent_.Awaited()};
    for (const auto& [number, line] : lines_) awaited.push_back(line->Awaited());
    poll(awaited.data(), awaited.size(), kTimeBetweenKeepAlives / 1ms);
  }

  void KeepAlive() {
    if (is_asking_ && Now() - asked_ > kLongestSilence)
      throw std::runtime_error(fmt::format("it has not answered for {} s", kLongestSilence / 1s));
    if (is_asking_ || Now() - asked_ < kTimeBetweenKeepAlives) return;
    agent_.outbox.Put({.kind = agent::Kind::kKeepAlive, .value = kLongestSilence / 1s});
    is_asking_ = true;
    asked_ = Now();
  }

  // Returns whether the run goes on.
  bool TakeCall() {
    Handover call;
    const ssize_t size = recvmsg(calls_, &call.header, MSG_DONTWAIT);
    if (size <= 0) return size < 0 && errno == EAGAIN;
    int socket = -1;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&call.header))
      std::memcpy(&socket, CMSG_DATA(rights), sizeof socket);
    do ++last_line_;
    while (last_line_ == 0 || lines_.contains(last_line_));
    lines_[last_line_] = std::make_unique<Connection>(Connection{Descriptor(socket)});
    return true;
  }

  // Returns whether the line is still there.
  bool Serve(uint16_t number, Connection& line) {
    const bool is_there = line.Exchange();
    while (std::optional<agent::Message> request = line.inbox.Take()) {
      request->handle = uint32_t{number} << 16 | (request->handle & 0xFFFF);
      line.handles.insert(request->handle);
      if (request->kind == agent::Kind::kClose) line.handles.erase(request->handle);
      agent_.outbox.Put(*request);
    }
    if (is_there) return true;
    for (const uint32_t handle : line.handles)
      agent_.outbox.Put({.kind = agent::Kind::kClose, .handle = handle});
    return false;
  }

  void Deliver(agent::Message message) {
    const auto number = static_cast<uint16_t>(message.handle >> 16);
    message.handle &= 0xFFFF;
    if (const auto line = lines_.find(number); line != lines_.end())
      line->second->outbox.Put(message);
    if (number != 0) return;
    if (message.kind != agent::Kind::kReply || message.value != 0)
      throw std::runtime_error("it does not answer as an agent of this release does");
    is_asking_ = false;
  }

  int calls_;
  Connection agent_;
  std::map<uint16_t, std::unique_ptr<Connection>> lines_;
  uint16_t last_line_ = 0;
  Instant asked_ = Now() - kTimeBetweenKeepAlives;
  bool is_asking_ = false;
};

// A run that is told to stop still needs its peer, to clean up. So this ends only with the run, and
// the command does not get the terminal's Ctrl-C.
[[noreturn]] void BecomeSwitchboard(const std::string& command, Descriptor calls, int news) try {
  signal(SIGINT, SIG_IGN);
  {
    const Peer peer(command);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    Exchange exchange(calls.get(), peer.Socket());
    try {
      exchange.Run();
    } catch (const std::runtime_error& loss) {
      send(news, loss.what(), std::strlen(loss.what()), MSG_NOSIGNAL);
    }
    calls = Descriptor();
  }
  _exit(0);
} catch (const std::exception&) {
  _exit(2);
}

}  // namespace

Switchboard::Switchboard(const std::string& command) {
  auto [calls, their_calls] = os::SocketPair(SOCK_SEQPACKET);
  auto [news, their_news] = os::SocketPair(SOCK_SEQPACKET);
  id_ = OrThrow(fork(), "fork");
  if (id_ == 0) {
    calls = Descriptor();
    BecomeSwitchboard(command, std::move(their_calls), their_news.get());
  }
  calls_ = std::move(calls);
  news_ = std::move(news);
  handle_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, id_, 0)));
}

// The runner may have reaped it, and its id may then be another's.
Switchboard::~Switchboard() {
  shutdown(calls_.get(), SHUT_WR);
  os::Reap(handle_);
}

Descriptor Switchboard::Connect() const {
  auto [ours, theirs] = os::SocketPair();
  const int socket = theirs.get();
  Handover call;
  cmsghdr* const rights = CMSG_FIRSTHDR(&call.header);
  rights->cmsg_len = CMSG_LEN(sizeof socket);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &socket, sizeof socket);
  sendmsg(calls_.get(), &call.header, MSG_NOSIGNAL);
  return std::move(ours);
}

std::optional<std::string> Switchboard::loss() const {
  std::array<char, 512> text{};
  const ssize_t size = recv(news_.get(), text.data(), text.size(), MSG_PEEK | MSG_DONTWAIT);
  if (size < 0) return std::nullopt;
  return size > 0 ? std::string(text.data(), size) : "the process that talks to it has ended";
}

}  // namespace ibconform::remote
