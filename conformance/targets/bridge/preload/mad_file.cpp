#include "conformance/targets/bridge/preload/mad_file.h"

#include <linux/ioctl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "conformance/targets/bridge/preload/real.h"
#include "conformance/targets/bridge/socket_io.h"

namespace ibconform::preload {
namespace {

using bridge::Frame;
using bridge::FrameKind;

constexpr size_t kRmppHeaderSize = 36;

int Failure(int error) {
  errno = error;
  return -1;
}

ib_user_mad_reg_req2 Modernised(const ib_user_mad_reg_req& old) {
  ib_user_mad_reg_req2 request{
      .qpn = old.qpn,
      .mgmt_class = old.mgmt_class,
      .mgmt_class_version = old.mgmt_class_version,
      .oui = static_cast<uint32_t>(old.oui[0] << 16 | old.oui[1] << 8 | old.oui[2]),
      .rmpp_version = old.rmpp_version};
  std::memcpy(request.method_mask, old.method_mask, sizeof request.method_mask);
  return request;
}

}  // namespace

MadFile::~MadFile() {
  if (held_ && held_->memory >= 0) RealClose(held_->memory);
}

ssize_t MadFile::Read(std::span<std::byte> buffer) {
  if (buffer.size() < HeaderSize()) return Failure(EINVAL);
  while (true) {
    const ssize_t size = TryRead(buffer);
    if (size >= 0 || errno != EAGAIN || nonblocking_) return size;
    pollfd readable{.fd = socket_, .events = POLLIN};
    if (poll(&readable, 1, -1) < 0) return -1;
  }
}

ssize_t MadFile::TryRead(std::span<std::byte> buffer) {
  const std::lock_guard lock(reading_);
  if (!held_) {
    Held next;
    const ssize_t size = bridge::ReceiveParts(socket_, bridge::SpaceOf(next.frame), next.start,
                                              next.memory, MSG_DONTWAIT);
    if (size <= 0) return Failure(size < 0 && errno == EAGAIN ? EAGAIN : EIO);
    held_ = next;
  }
  Frame& frame = held_->frame;
  const size_t start_size = std::min<size_t>(frame.size, held_->start.size());
  const std::span<std::byte> room = buffer.subspan(HeaderSize());
  if (room.size() < start_size) return Failure(EINVAL);

  // libibnetdisc overstates its buffer, so nothing past the message may be written.
  const auto total = static_cast<uint32_t>(HeaderSize() + frame.size);
  frame.header.length = total;
  std::memcpy(buffer.data(), &frame.header, HeaderSize());
  std::memcpy(room.data(), held_->start.data(), start_size);
  if (room.size() < frame.size) return Failure(ENOSPC);

  bool whole = true;
  if (frame.kind == FrameKind::kLongMad) {
    whole = pread(held_->memory, room.data(), frame.size, 0) == frame.size;
    RealClose(held_->memory);
    Frame filler;
    TEMP_FAILURE_RETRY(recv(socket_, &filler, sizeof filler, 0));
  }
  held_.reset();
  return whole ? ssize_t{total} : Failure(EIO);
}

ssize_t MadFile::Write(std::span<const std::byte> buffer) {
  if (buffer.size() < HeaderSize() + kRmppHeaderSize) return Failure(EINVAL);
  std::span<const std::byte> message = buffer.subspan(HeaderSize());
  Frame frame{.size = static_cast<uint32_t>(message.size())};
  std::memcpy(&frame.header, buffer.data(), HeaderSize());
  if (frame.header.id >= bridge::kMaxAgents) return Failure(EINVAL);
  if (!(agents_ >> frame.header.id & 1)) return Failure(EIO);

  int memory = -1;
  if (message.size() > bridge::kMaxShortMessage) {
    frame.kind = FrameKind::kLongMad;
    memory = memfd_create("mad", MFD_CLOEXEC);
    if (memory < 0) return -1;
    if (pwrite(memory, message.data(), message.size(), 0) != frame.size) frame.size = 0;
    message = {};
  }
  const bool sent =
      frame.size > 0 && TEMP_FAILURE_RETRY(bridge::SendParts(socket_, bridge::BytesOf(frame),
                                                             message, memory, 0)) >= 0;
  if (memory >= 0) RealClose(memory);
  return sent ? static_cast<ssize_t>(buffer.size()) : Failure(EIO);
}

int MadFile::Control(unsigned long request, void* argument) {
  switch (static_cast<unsigned>(request)) {
    case IB_USER_MAD_ENABLE_PKEY:
      if (used_) return Failure(EINVAL);
      has_pkey_index_ = true;
      return 0;
    case IB_USER_MAD_REGISTER_AGENT: {
      auto& old = *static_cast<ib_user_mad_reg_req*>(argument);
      return Register(Modernised(old), old.id);
    }
    case IB_USER_MAD_REGISTER_AGENT2: {
      auto& wanted = *static_cast<ib_user_mad_reg_req2*>(argument);
      if (wanted.flags & ~IB_USER_MAD_REG_FLAGS_CAP) {
        wanted.flags = IB_USER_MAD_REG_FLAGS_CAP;
        return Failure(EINVAL);
      }
      has_pkey_index_ |= !used_;
      return Register(wanted, wanted.id);
    }
    case IB_USER_MAD_UNREGISTER_AGENT: {
      const uint32_t number = *static_cast<uint32_t*>(argument);
      if (Ask({.kind = FrameKind::kUnregister, .header = {.id = number}}, {}) < 0) return -1;
      agents_ &= ~(1U << number);
      return 0;
    }
    default:
      return Failure(ENOTTY);
  }
}

int MadFile::Register(ib_user_mad_reg_req2 request, uint32_t& number) {
  const int answer = Ask({.kind = FrameKind::kRegister}, bridge::BytesOf(request));
  if (answer < 0) return -1;
  number = static_cast<uint32_t>(answer);
  agents_ |= 1U << number;
  used_ = true;
  return 0;
}

// The answer has a socket of its own, because MADs may be queued on the device's.
int MadFile::Ask(const Frame& frame, std::span<const std::byte> body) const {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) < 0) return -1;
  TEMP_FAILURE_RETRY(bridge::SendParts(socket_, bridge::BytesOf(frame), body, ends[1], 0));
  RealClose(ends[1]);
  int32_t answer = -EIO;
  TEMP_FAILURE_RETRY(recv(ends[0], &answer, sizeof answer, 0));
  RealClose(ends[0]);
  return answer < 0 ? Failure(-answer) : answer;
}

}  // namespace ibconform::preload
