// Messages that may carry a descriptor. Both ends of the bridge use these.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

namespace ibconform::bridge {

// The name is in the abstract namespace. Returns the socket, or -1.
inline int ConnectTo(std::string_view name, int flags) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t size = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const int fd = socket(AF_UNIX, SOCK_SEQPACKET | flags, 0);
  if (TEMP_FAILURE_RETRY(connect(fd, reinterpret_cast<sockaddr*>(&address),
                                 sizeof address.sun_family + 1 + size)) == 0)
    return fd;
  close(fd);
  return -1;
}

// The two parts are sent as one message. `attached` is a descriptor, or -1.
inline ssize_t SendParts(int socket, std::span<const std::byte> head,
                         std::span<const std::byte> body, int attached, int flags) {
  std::array<iovec, 2> parts{{{const_cast<std::byte*>(head.data()), head.size()},
                              {const_cast<std::byte*>(body.data()), body.size()}}};
  msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  if (attached >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &attached, sizeof(int));
  }
  return sendmsg(socket, &message, flags | MSG_NOSIGNAL);
}

// Sets `attached` to the descriptor that came with the message, or to -1.
inline ssize_t ReceiveParts(int socket, std::span<std::byte> head, std::span<std::byte> body,
                            int& attached, int flags) {
  std::array<iovec, 2> parts{{{head.data(), head.size()}, {body.data(), body.size()}}};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = parts.data(),
                 .msg_iovlen = parts.size(),
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
  attached = -1;
  const cmsghdr* header = size >= 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header && header->cmsg_type == SCM_RIGHTS)
    std::memcpy(&attached, CMSG_DATA(header), sizeof(int));
  return size;
}

template <class T>
std::span<const std::byte> BytesOf(const T& object) {
  return std::as_bytes(std::span(&object, 1));
}

template <class T>
std::span<std::byte> SpaceOf(T& object) {
  return std::as_writable_bytes(std::span(&object, 1));
}

}  // namespace ibconform::bridge
