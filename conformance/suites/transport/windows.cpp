// Type 2 memory windows, and their invalidation.
#include "conformance/spec/requirements/windows.h"

#include "conformance/harness/invalidation.h"
#include "conformance/spec/requirements/roce.h"
#include "conformance/spec/requirements/verbs.h"
#include "conformance/suites/transport/script.h"

namespace ibconform::suites::transport {
namespace {

Bytes Ieth(uint32_t key) {
  Bytes header(4);
  Write(header, {"R_Key", 0, 32}, key);
  return header;
}

verbs::Invalidation& InvalidationOf(const Script& script) {
  verbs::Invalidation* found = verbs::InvalidationOf(script.tested.device);
  if (!found) NotApplicable("the device has no type 2 windows");
  return *found;
}

// Of the one request that is under way. It must complete either way.
bool Succeeds(const Script& script) {
  std::vector<verbs::Completion> done;
  if (!Expect("the request completes", script.subnet.Poll([&] {
        return !(done = script.tested.TakeCompletions()).empty();
      })))
    StopAfterFailure();
  return done[0].status == WcStatus::kSuccess;
}

// It shows the 64 bytes from byte 64 of a region whose own key gives no remote access. The write
// with PSN 0 has gone through it.
class OpenWindow {
 public:
  static constexpr size_t kStart = 64;
  static constexpr size_t kSize = 64;

  explicit OpenWindow(Script& script, unsigned access = verbs::access::kRemoteWrite)
      : script_(script) {
    const Endpoint& end = script.tested;
    const std::optional<verbs::Mw> window = InvalidationOf(script).AllocateType2Window(end.pd);
    if (!window) NotApplicable("the device has no type 2 windows");
    const std::optional<verbs::Mr> region = end.device.Register(
        end.pd, end.region.buffer, verbs::access::kLocalWrite | verbs::access::kBindWindows);
    Given({req::kModestRequests, "memory can be registered"}, region.has_value());
    bind_ = {0, *window, region->Part(kStart, kSize), access};
    Given({req::kInvalidation, "a bind is posted"}, PostBind());
    if (!script.ExpectCompleted("the bind completes", {WcStatus::kSuccess})) StopAfterFailure();
    script.wire.Send(WriteAt(0, kStart));
    script.ExpectHeard("a write through the window is acknowledged", {"Ack 0"});
    Expect("and executed", end.Memory(kStart, 8) == data_);
  }

  uint32_t key() const { return key_; }
  const verbs::BindRequest& bind() const { return bind_; }

  // From here on, the window is known by its next key.
  bool PostBind() {
    const auto key = InvalidationOf(script_).PostType2Bind(script_.tested.qp, bind_);
    key_ = key.value_or(key_);
    return key.has_value();
  }

  void Invalidate() {
    Given({req::kInvalidation, "an invalidation is posted"},
          InvalidationOf(script_).PostLocalInvalidate(script_.tested.qp, 1, key_));
    script_.ExpectCompleted("the invalidation completes", {WcStatus::kSuccess});
  }

  // It refers to this object.
  TransportFields WriteAt(int psn, size_t offset) {
    data_ = Pattern(8, psn + offset);
    header_ = Reth(script_.tested.region.address + offset, key_, 8);
    return script_.Compose(Op::kWriteOnly, psn, data_, header_);
  }

  void ExpectRefused(const TransportFields& write, int psn) {
    const Bytes before = script_.tested.Memory(0, 4 * kSize);
    script_.wire.Send(write);
    script_.ExpectHeard("the write gets a NAK", {"AccessNak " + std::to_string(psn)});
    Expect("and is not executed", script_.tested.Memory(0, 4 * kSize) == before);
  }

 private:
  Script& script_;
  verbs::BindRequest bind_;
  uint32_t key_ = 0;
  Bytes data_;
  Bytes header_;
};

CONFORMANCE_TEST(transport_window, shows_only_its_range, Verifies(req::kInvalidation),
                 OnTheWire()) {
  Script script(test);
  OpenWindow window(script);
  window.ExpectRefused(window.WriteAt(1, OpenWindow::kStart + OpenWindow::kSize - 4), 1);
}

CONFORMANCE_TEST(transport_window, is_closed_to_another_qp, Verifies(req::kInvalidation),
                 OnTheWire()) {
  constexpr Qpn kSecondPeerQp{kPeerQp + 1};
  Script script(test);
  OpenWindow window(script);
  Endpoint other({script.tested.device, script.tested.roce}, script.tested.setup, script.tested.pd);
  other.Connect(script.peer_port.lid(), kSecondPeerQp);
  script.wire.AlsoKeep(kSecondPeerQp);
  TransportFields write = window.WriteAt(0, OpenWindow::kStart + 8);
  write.destination_qp = other.qp;
  window.ExpectRefused(write, 0);
}

CONFORMANCE_TEST(transport_window, is_closed_by_a_local_request, Verifies(req::kInvalidation),
                 OnTheWire()) {
  Script script(test);
  OpenWindow window(script);
  window.Invalidate();
  window.ExpectRefused(window.WriteAt(1, OpenWindow::kStart), 1);
}

CONFORMANCE_TEST(transport_window, is_closed_by_a_send, Verifies(req::kInvalidation), OnTheWire()) {
  Script script(test);
  OpenWindow window(script);
  script.PostReceive(8, 4096);
  for (int copy = 0; copy < 2; ++copy) {
    script.Send(Op::kSendOnlyInvalidate, 1, Pattern(8, 1), Ieth(window.key()));
    script.ExpectHeard("the send is acknowledged, and so is its duplicate", {"Ack 1"});
  }
  script.ExpectCompleted("it is received once", {WcStatus::kSuccess});
  window.ExpectRefused(window.WriteAt(2, OpenWindow::kStart), 2);
}

CONFORMANCE_TEST(transport_window, is_closed_by_a_long_send, Verifies(req::kInvalidation),
                 OnTheWire()) {
  Script script(test);
  OpenWindow window(script);
  script.PostReceive(2 * kMtu, 4096);
  script.Send(Op::kSendFirst, 1, Pattern(kMtu, 1));
  script.Send(Op::kSendLastInvalidate, 2, Pattern(8, 2), Ieth(window.key()));
  script.ExpectHeard("the send is acknowledged", {"Ack 2"});
  script.ExpectCompleted("it is received", {WcStatus::kSuccess});
  Expect("without its IETH", script.tested.Memory(4096 + kMtu, 8) == Pattern(8, 2));
  window.ExpectRefused(window.WriteAt(3, OpenWindow::kStart), 3);
}

CONFORMANCE_TEST(transport_window, opens_again_under_a_new_key, Verifies(req::kInvalidation),
                 OnTheWire()) {
  Script script(test);
  OpenWindow window(script);
  const Bytes with_old_key = Reth(window.bind().part.address, window.key(), 8);
  window.Invalidate();
  Given({req::kInvalidation, "a bind is posted"}, window.PostBind());
  script.ExpectCompleted("a second bind completes", {WcStatus::kSuccess});
  script.wire.Send(window.WriteAt(1, OpenWindow::kStart));
  script.ExpectHeard("the new key opens it", {"Ack 1"});
  const Bytes data(8);
  window.ExpectRefused(script.Compose(Op::kWriteOnly, 2, data, with_old_key), 2);
}

CONFORMANCE_TEST(transport_window, has_only_the_rights_of_its_bind, Verifies(req::kInvalidation),
                 OnTheWire()) {
  Script script(test);
  const OpenWindow window(script);
  script.Send(Op::kRead, 1, {}, Reth(window.bind().part.address, window.key(), 8));
  script.ExpectHeard("a read gets a NAK", {"AccessNak 1"});
}

// Such a window's addresses count from its start.
CONFORMANCE_TEST(transport_window, zero_based_one_serves_long_requests,
                 Verifies(req::kInvalidation), OnTheWire()) {
  constexpr unsigned kZeroBased = 32;
  constexpr size_t kStart = 4000;
  Script script(test);
  const OpenWindow first(script);
  const Endpoint& end = script.tested;
  verbs::BindRequest bind = first.bind();
  bind.window = InvalidationOf(script).AllocateType2Window(end.pd).value();
  bind.part = {end.region.address + kStart, 4 * kMtu, bind.part.lkey};
  bind.access = verbs::access::kRemote | kZeroBased;
  const std::optional<uint32_t> key = InvalidationOf(script).PostType2Bind(end.qp, bind);
  if (!key || !Succeeds(script)) NotApplicable("the device has no zero-based windows");

  const Bytes data = Pattern(2 * size_t{kMtu}, 1);
  const Bytes headers = Reth(8, *key, 2 * kMtu);
  script.Send(Op::kWriteFirst, 1, ByteView(data).first(kMtu), headers);
  script.Send(Op::kWriteLast, 2, ByteView(data).last(kMtu));
  script.ExpectHeard("a write is acknowledged", {"Ack 2"});
  Expect("and stored in its place", end.Memory(kStart + 8, data.size()) == data);
  script.Send(Op::kRead, 3, {}, headers);
  script.ExpectHeard("a read is answered", {"ReadFirst 3 +256", "ReadLast 4 +256"});
  Expect("from its place",
         std::ranges::equal(DataOf(script.heard[1].packet), ByteView(data).last(kMtu)));
}

CONFORMANCE_TEST(transport_window, is_closed_to_a_repeated_read, Verifies(req::kInvalidation),
                 OnTheWire()) {
  Script script(test);
  OpenWindow window(script, verbs::access::kRemote);
  const Bytes headers = Reth(window.bind().part.address, window.key(), 8);
  for (int copy = 0; copy < 2; ++copy) {
    script.Send(Op::kRead, 1, {}, headers);
    script.ExpectHeard("a read is answered, and so is its duplicate", {"ReadOnly 1 +8"});
  }
  window.Invalidate();
  script.tested.Write(OpenWindow::kStart, Pattern(8, 7));
  script.Send(Op::kRead, 1, {}, headers);
  script.Hear();
  Expect("what the memory has since got is not told",
         std::ranges::none_of(script.heard, [](const Frame& frame) {
           return DataOf(frame.packet) == Pattern(8, 7);
         }));
}

CONFORMANCE_TEST(transport_window, is_not_closed_by_a_send_with_another_key,
                 Verifies(req::kMemoryExtensions), OnTheWire()) {
  Script script(test);
  const OpenWindow window(script);
  script.PostReceive(8, 4096);
  script.Send(Op::kSendOnlyInvalidate, 1, Pattern(8, 1), Ieth(window.key() ^ 0x80));
  Expect("its receive does not succeed", !Succeeds(script));
}

CONFORMANCE_TEST(transport_window, is_not_bound_twice, Verifies(req::kMemoryExtensions),
                 OnTheWire()) {
  Script script(test);
  OpenWindow window(script);
  Expect("a bind of a window that is open fails", !window.PostBind() || !Succeeds(script));
}

// Each QP ends in Error, and the window stays with the first.
CONFORMANCE_TEST(transport_window, only_its_key_is_invalidated, Verifies(req::kMemoryExtensions),
                 OnTheWire()) {
  Script script(test);
  const OpenWindow window(script);
  Endpoint& end = script.tested;
  const auto expect_refused = [&](const char* check, uint32_t key) {
    Expect(check, !InvalidationOf(script).PostLocalInvalidate(end.qp, 1, key) || !Succeeds(script));
    end.ReplaceQp();
    script.Connect();
  };
  expect_refused("a key with another last byte is not", window.key() ^ 0x80);
  expect_refused("an ordinary region's key is not", end.region.rkey);
  const std::optional<verbs::Mw> type_1 = end.device.AllocateWindow(end.pd);
  if (!type_1) return;
  const auto key =
      end.device.PostBind(end.qp, {0, *type_1, window.bind().part, window.bind().access});
  Given("a type 1 window is bound",
        key && script.ExpectCompleted("its bind completes", {WcStatus::kSuccess}));
  expect_refused("nor is the key of a type 1 window", *key);
}

// A peer may well send the key twice. Whether that is an error is left to the device. It crashes
// the kernel of a Soft-RoCE.
CONFORMANCE_TEST(transport_window, is_invalidated_twice, Verifies(req::kInvalidation),
                 OnTheWire(Ability::kSpareMachine)) {
  Script script(test);
  OpenWindow window(script);
  window.Invalidate();
  script.PostReceive(8, 4096);
  script.Send(Op::kSendOnlyInvalidate, 1, Pattern(8, 1), Ieth(window.key()));
  Succeeds(script);
}

CONFORMANCE_TEST(transport_window, send_names_the_key_in_its_last_packet,
                 Verifies(req::kInvalidation), OnTheWire()) {
  constexpr uint32_t kKey = 0x01020304;
  Script script(test);
  const Endpoint& end = script.tested;
  if (!InvalidationOf(script).AllocateType2Window(end.pd) ||
      !InvalidationOf(script).PostSendWithInvalidate(end.qp, 0, end.region.Part(0, kMtu + 2), kKey))
    NotApplicable("the device has no type 2 windows");
  script.ExpectHeard("the message is cut by the MTU",
                     {"SendFirst 0 +256", "SendLastInvalidate 1 +2"});
  Expect("the IETH has the key",
         std::ranges::equal(script.heard[1].packet.payload().first(4), Ieth(kKey)));
}

}  // namespace
}  // namespace ibconform::suites::transport
