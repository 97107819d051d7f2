#include "conformance/agent/server/agent.h"

#include "conformance/os/descriptor.h"

namespace ibconform::agent {
namespace {

Message Refusal(uint32_t handle, int error, std::string_view cause) {
  return Message{.kind = Kind::kReply, .handle = handle, .value = error}.AddWord(cause);
}

}  // namespace

void Agent::HandleRequests() {
  while (const std::optional<Message> request = inbox.Take()) {
    try {
      outbox.Put({.kind = Kind::kReply, .handle = request->handle, .body = Handle(*request)});
    } catch (const Refused& refused) {
      outbox.Put(Refusal(request->handle, refused.error, refused.what()));
    } catch (const std::system_error& error) {
      outbox.Put(Refusal(request->handle, error.code().value(), error.what()));
    } catch (const std::exception& error) {
      outbox.Put(Refusal(request->handle, EPROTO, error.what()));
    }
  }
}

Bytes Agent::Handle(const Message& request) {
  if (request.kind == Kind::kCloseAll) {
    sessions_.clear();
  } else if (request.kind == Kind::kKeepAlive) {
    longest_silence_ = request.value * 1s;
  } else if (request.kind == Kind::kClose) {
    sessions_.erase(request.handle);
  } else if (const auto known = sessions_.find(request.handle); known != sessions_.end()) {
    return known->second->Handle(request);
  } else if (std::unique_ptr<Session> session = open_(request, Outlet(outbox, request.handle))) {
    sessions_.emplace(request.handle, std::move(session));
  }
  return {};
}

bool Agent::Wait(Duration limit, int also) {
  std::vector<pollfd> awaited{{also, POLLIN}};
  std::vector<Session*> owners{nullptr};
  for (const auto& [handle, session] : sessions_) {
    for (const pollfd& entry : session->Awaited()) awaited.push_back(entry);
    owners.resize(awaited.size(), session.get());
  }
  const timespec timeout{limit / 1s, (limit % 1s).count()};
  ppoll(awaited.data(), awaited.size(), &timeout, nullptr);
  for (size_t i = 1; i < awaited.size(); ++i) {
    if (awaited[i].revents) owners[i]->OnReady(awaited[i].fd);
  }
  return awaited[0].revents != 0;
}

void Agent::Serve(int input, int output) try {
  auto heard = std::chrono::steady_clock::now();
  for (Bytes buffer(65536);; Flush(output)) {
    if (!Wait(1s, input)) {
      if (longest_silence_ && std::chrono::steady_clock::now() - heard > *longest_silence_) return;
      continue;
    }
    const ssize_t size = read(input, buffer.data(), buffer.size());
    if (size <= 0) return;
    inbox.Append(ByteView(buffer).first(size));
    HandleRequests();
    heard = std::chrono::steady_clock::now();
  }
} catch (const ProtocolError& error) {
  // Whatever the peer makes of the rest, it can read our version in the header.
  outbox.Put(Refusal(0, EPROTO, error.what()));
  Flush(output);
  throw;
}

void Agent::Flush(int output) {
  for (ByteView rest; !(rest = outbox.bytes()).empty();)
    outbox.Drop(OrThrow(write(output, rest.data(), rest.size()), "write"));
}

}  // namespace ibconform::agent
