// The sequences of CM messages. What they say of a connection goes to the other checkers.
#pragma once

#include "conformance/checkers/ipoib.h"
#include "conformance/checkers/psns.h"

namespace ibconform::checkers {

class CmChecker {
 public:
  CmChecker(size_t kept, PsnChecker& psns, IpoibChecker& ipoib)
      : psns_(psns), ipoib_(ipoib), ends_(kept) {}

  void Inspect(const Inspection& inspection);

 private:
  // A message that opens an exchange may be repeated under a new TID.
  struct Exchange {
    void Open(uint64_t new_tid);
    void CheckTid(const Inspection& inspection, const char* name) const;

    bool opened = false;
    bool has_one_tid = true;
    uint64_t tid = 0;
  };
  // One side of a connection, known by its port and its communication id.
  struct End {
    Exchange request;
    Exchange disconnect;
    bool replied = false;
    bool is_ipoib = false;
    bool has_several_qps = false;
    uint32_t other_id = 0;
    Qpn qp{};
    Duration time{};       // Of its latest REQ, REP or DREQ.
    EndPort asked_from{};  // Whence a REQ has come whose path names this port in its place.
  };

  void OnRequest(const Inspection& inspection, ByteView message);
  void NoteOtherLid(const Inspection& inspection, ByteView message);
  Inspection AsIfToTheCaller(Inspection inspection, ByteView message);
  void OnSequel(const Inspection& inspection, ByteView message);
  void OnReply(const Inspection& inspection, ByteView message);
  void OnReady(const Inspection& inspection, ByteView message);
  void OnDisconnect(const Inspection& inspection, ByteView message);
  void OnDisconnected(const Inspection& inspection, ByteView message);
  End* Addressee(const Inspection& inspection, ByteView message);
  void Announce(const Inspection& inspection, Qpn qp, Psn first, bool is_ipoib);

  PsnChecker& psns_;
  IpoibChecker& ipoib_;
  Recent<End> ends_;
};

}  // namespace ibconform::checkers
