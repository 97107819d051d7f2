// IPoIB. Nothing in a packet says that it is IPoIB, so a QP is judged only once its multicast, its
// CM messages or an unmistakable packet have shown that it is.
#pragma once

#include "conformance/checkers/recent.h"
#include "conformance/checkers/seen.h"

namespace ibconform::checkers {

// Returns whether the service id is one of IPoIB.
bool CheckIpoibService(const Seen& seen, ByteView service);
void CheckIpoibPrivateData(const Seen& seen, const char* message, ByteView data);

class IpoibChecker {
 public:
  void Inspect(const Seen& seen);
  void Know(Lid port, Qpn qp, bool is_ipoib);

 private:
  bool IsIpoib(const Seen& seen);
  bool IsKnown(Lid port, uint64_t qp);

  Recent<bool> qps_;
};

}  // namespace ibconform::checkers
