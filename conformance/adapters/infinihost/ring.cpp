#include "conformance/adapters/infinihost/ring.h"

#include "conformance/adapters/infinihost/layouts/contexts.h"
#include "conformance/adapters/infinihost/layouts/registers.h"
#include "conformance/adapters/infinihost/limits.h"

namespace ibconform::infinihost {

Ring::Ring(Memory& memory, ByteView context, uint32_t pd)
    : memory_(memory),
      context_(context.begin(), context.end()),
      pd_(pd),
      buffer_(BufferOf(context)) {
  Require(Get<bool>(context, ring_context::kTranslated), "untranslated rings are not supported");
  Require(Get(context, ring_context::kUar) < uar::kPages, "there is no such UAR page");
}

Extent Ring::BufferOf(ByteView context) const {
  const uint32_t log_size = Get(context, ring_context::kLogSize);
  Require(log_size <= limits::kLogRingSize, "the ring is too large", CommandStatus::kExceedsLimit);
  const Extent buffer{Get(context, ring_context::kKey),
                      Get<uint64_t>(context, ring_context::kStart), sizeof(RingEntry) << log_size};
  Require(memory_.Allows(pd_, buffer, Access::kLocalWrite), "the key does not cover the ring");
  return buffer;
}

bool Ring::Push(const RingEntry& entry) {
  if (health_ == Health::kOk && produced_ - consumed_ + 1 >= size()) health_ = Health::kOverflowed;
  if (health_ != Health::kOk) return false;
  // The word with the owner goes last, for a processor that polls meanwhile.
  constexpr size_t kBody = sizeof(RingEntry) - 4;
  const uint64_t address = buffer_.address + index_ * sizeof(RingEntry);
  if (!memory_.Store(pd_, {buffer_.key, address, kBody}, Access::kLocalWrite, entry.data()) ||
      !memory_.Store(pd_, {buffer_.key, address + kBody, 4}, Access::kLocalWrite, &entry[kBody])) {
    health_ = Health::kWriteFailed;
    return false;
  }
  index_ = (index_ + 1) % size();
  ++produced_;
  return true;
}

void Ring::Consume(uint64_t count) {
  Require(count <= produced_ - consumed_, "the consumer index passes the producer index");
  consumed_ += count;
}

void Ring::ConsumeUpTo(uint32_t index) {
  Consume((index - (index_ - (produced_ - consumed_))) % size());
}

void Ring::Move(ByteView context) {
  const Extent buffer = BufferOf(context);
  Require(produced_ - consumed_ < buffer.length / sizeof(RingEntry),
          "the new ring cannot hold the entries", CommandStatus::kBadSize);
  buffer_ = buffer;
  index_ %= size();
  for (const Field& field : {ring_context::kStart, ring_context::kLogSize, ring_context::kKey}) {
    spec::Write(context_, field, spec::Read(context, field));
  }
}

void Ring::CheckUar(uint32_t page) const {
  Require(page == Get(context_, ring_context::kUar), "the queue belongs to another UAR page");
}

Bytes Ring::Query() const {
  Bytes context = context_;
  spec::Write(context, ring_context::kStatus, health_);
  spec::Write(context, ring_context::kProducer, index_);
  spec::Write(context, ring_context::kConsumer, (index_ - (produced_ - consumed_)) % size());
  return context;
}

}  // namespace ibconform::infinihost
