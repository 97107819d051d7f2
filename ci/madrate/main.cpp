// Prints management round trips per second. It uses only libibumad, so the same program runs on
// ibsim, on our fabric and on hardware. A reply that is missing or wrong ends it with status 1.
#include <fmt/format.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "conformance/spec/codes.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/node.h"
#include "conformance/spec/layouts/path_record.h"
#include "conformance/spec/requests.h"

namespace ibconform::spec {
namespace {

constexpr const char* kUsage =
    "usage: madrate smp COUNT WINDOW        Get(NodeInfo), one directed hop out\n"
    "       madrate path COUNT WINDOW LIDS  Get(PathRecord) between LIDs from 1 to LIDS";
constexpr int kTimeoutMs = 5000;

void Require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

class Requester {
 public:
  // With no LIDs, it sends SMPs.
  explicit Requester(unsigned lids) : lids_(lids) {
    Require(umad_init() == 0 && umad_get_port(nullptr, 0, &port_) == 0, "no InfiniBand port");
    file_ = umad_open_port(nullptr, 0);
    agent_ = umad_register(file_, static_cast<int>(mad_class()), version(), 0, nullptr);
    Require(file_ >= 0 && agent_ >= 0, "cannot register an agent");
    buffer_.resize(umad_size() + kMadSize);
  }

  void Send(unsigned number) {
    std::ranges::fill(buffer_, 0);
    Write(bytes(), mad::kBaseVersion, 1);
    Write(bytes(), mad::kClass, mad_class());
    Write(bytes(), mad::kClassVersion, version());
    Write(bytes(), mad::kMethod, Method::kGet);
    Write(bytes(), mad::kTid, number);
    lids_ ? AskForPath(number) : AskForNodeInfo();
    Require(umad_send(file_, agent_, buffer_.data(), kMadSize, kTimeoutMs, 0) == 0, "cannot send");
  }

  void Receive() {
    int length = kMadSize;
    Require(umad_recv(file_, buffer_.data(), &length, kTimeoutMs) >= 0, "no reply");
    Require(umad_status(buffer_.data()) == 0 && Read(bytes(), dr_smp::kStatus) == 0 &&
                Read(bytes(), mad::kMethod) == static_cast<uint8_t>(Method::kGetResp),
            "a request failed");
    const auto number = static_cast<uint32_t>(Read(bytes(), mad::kTid));
    Require(lids_ ? Read(Slice(bytes(), sa::kData), path_record::kDlid) == TargetOf(number)
                  : Read(Slice(bytes(), smp::kData), node_info::kBaseVersion) == 1,
            "a reply is wrong");
  }

 private:
  MadClass mad_class() const { return lids_ ? MadClass::kSubnAdm : MadClass::kSubnDirected; }
  int version() const { return lids_ ? 2 : 1; }
  std::span<uint8_t> bytes() { return std::span(buffer_).last(kMadSize); }
  // Primes spread the pairs over the subnet.
  unsigned SourceOf(unsigned number) const { return 1 + number * 7919U % lids_; }
  unsigned TargetOf(unsigned number) const { return 1 + (number * 104729U + 1) % lids_; }

  void AskForNodeInfo() {
    Write(bytes(), mad::kAttribute, node_info::kLayout.attribute);
    const std::array exit{static_cast<uint8_t>(port_.portnum)};
    const Record smp = AlongRoute(Record(dr_smp::kLayout, bytes()), exit);
    std::ranges::copy(smp.bytes(), bytes().begin());
    umad_set_addr(buffer_.data(), kPermissiveLid, 0, 0, 0);
  }

  void AskForPath(unsigned number) {
    Write(bytes(), mad::kAttribute, path_record::kLayout.attribute);
    Write(bytes(), sa::kComponentMask, path_record::kDlid.component | path_record::kSlid.component);
    Write(Slice(bytes(), sa::kData), path_record::kDlid, TargetOf(number));
    Write(Slice(bytes(), sa::kData), path_record::kSlid, SourceOf(number));
    umad_set_addr(buffer_.data(), static_cast<int>(port_.sm_lid), 1, static_cast<int>(port_.sm_sl),
                  static_cast<int>(kGsiQKey));
  }

  unsigned lids_;
  umad_port_t port_{};
  int file_ = -1;
  int agent_ = -1;
  Bytes buffer_;
};

double RoundTripsPerSecond(const std::vector<std::string>& words) {
  const bool paths = words.size() == 4 && words[0] == "path";
  Require(paths || (words.size() == 3 && words[0] == "smp"), kUsage);
  const auto number = [&](size_t index) {
    const long value = std::strtol(words[index].c_str(), nullptr, 10);
    Require(value > 0, kUsage);
    return static_cast<unsigned>(value);
  };
  const unsigned count = number(1);
  const unsigned window = number(2);
  Requester requester(paths ? number(3) : 0);
  const auto start = std::chrono::steady_clock::now();
  for (unsigned sent = 0, done = 0; done < count; ++done) {
    while (sent < count && sent - done < window) requester.Send(++sent);
    requester.Receive();
  }
  return count / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace
}  // namespace ibconform::spec

int main(int argc, char** argv) {
  try {
    fmt::print("{:.0f}\n", ibconform::spec::RoundTripsPerSecond({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "madrate: %s\n", error.what());
    return 1;
  }
}
