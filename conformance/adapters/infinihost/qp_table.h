// The commands that change QPs, and the way from a packet to its QP.
#pragma once

#include "conformance/adapters/infinihost/qp.h"

namespace ibconform::infinihost {

enum class Transition : uint8_t {
  kResetToInit,
  kInitToInit,
  kInitToRtr,
  kRtrToRts,
  kRtsToRts,
  kSqErrorToRts,
  kRtsToSqd,
  kSqdToSqd,
  kSqdToRts,
};

// A QP in Reset is not in the table.
class QpTable {
 public:
  QpTable(const QpResources& resources, unsigned log_count);

  // Makes `first` and the one after it the QP0 or QP1 of the two ports. Zero undoes that.
  void SetSpecial(uint32_t wire_number, uint32_t first);
  void Modify(Transition transition, uint32_t modifier, ByteView mailbox);
  void ToError(uint32_t number);
  void Reset(uint32_t number);
  void ResetAll() { qps_.Clear(); }
  Bytes Query(uint32_t number);

  Qp& At(uint32_t number);
  void Deliver(uint8_t port, uint32_t wire_number, const spec::Packet& packet);

 private:
  transport::Attributes AttributesOf(uint32_t number, ByteView context) const;
  void CheckContext(ByteView context, const transport::Attributes& attributes,
                    transport::State state) const;

  QpResources resources_;
  Table<Qp> qps_;
  std::array<uint32_t, 2> special_{};
};

}  // namespace ibconform::infinihost
