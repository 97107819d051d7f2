#include "reference/mthca/formats/wqe.h"

namespace ib::mthca {

void Link::Transfer(Codec& codec) {
  uint32_t block = address / 64;
  codec.Field("nda", block, 26);
  address = block * 64;
  codec.Reserved(1);
  codec.Field("nopcode", opcode, 5);
  codec.Reserved(24);
  codec.Flag("dbd", has_doorbell);
  codec.Flag("f", fence);
  codec.Field("nds", units, 6);
}

void ControlSegment::Transfer(Codec& codec) {
  bool always = true;
  codec.Reserved(28);
  codec.Flag("c", signaled);
  codec.Reserved(1);
  codec.Flag("s", solicited);
  codec.Flag("always1", always);
  codec.Field("imm", immediate);
}

void ManagementSegment::Transfer(Codec& codec) {
  codec.Reserved(14);
  codec.Flag("vl15", vl15);
  codec.Flag("slr", keep_source_lid);
  codec.Reserved(4);
  codec.Field("sl", sl, 4);
  codec.Reserved(4);
  codec.Flag("c", signaled);
  codec.Reserved(3);
  codec.Field("rlid", destination);
  codec.Reserved(16);
}

void DatagramSegment::Transfer(Codec& codec) {
  Gap(codec, 0x00, 0x04);
  codec.Field("lkey", address_key);
  codec.Field("av_addr", address);
  Gap(codec, 0x10, 0x20);
  Word(codec, "dqpn", qpn, 24);
  codec.Field("qkey", qkey);
  Gap(codec, 0x28, kSize);
}

void RemoteSegment::Transfer(Codec& codec) {
  codec.Field("raddr", address);
  codec.Field("rkey", key);
  codec.Reserved(32);
}

void AtomicSegment::Transfer(Codec& codec) {
  codec.Field("swap_add", swap_or_add);
  codec.Field("compare", compare);
}

void BindSegment::Transfer(Codec& codec) {
  codec.Flag("atomic", access.remote_atomic);
  codec.Flag("remote_write", access.remote_write);
  codec.Flag("remote_read", access.remote_read);
  codec.Reserved(29);
  Gap(codec, 0x04, 0x08);
  codec.Field("new_rkey", new_key);
  codec.Field("lkey", region);
  codec.Field("addr", address);
  codec.Field("length", length);
}

void DataSegment::Transfer(Codec& codec) {
  Word(codec, "byte_count", length, 31);
  codec.Field("lkey", key);
  codec.Field("addr", address);
}

void InlineHeader::Transfer(Codec& codec) {
  bool is_inline = true;
  codec.Flag("inline", is_inline);
  codec.Field("byte_count", length, 31);
}

void Wqe::AddList(std::span<const DataSegment> list) {
  for (const DataSegment& entry : list) {
    if (entry.length > 0) Add(entry);
  }
}

void Wqe::AddInline(ByteView data) {
  if (data.empty()) return;
  Add(InlineHeader{static_cast<uint32_t>(data.size())});
  bytes_.insert(bytes_.end(), data.begin(), data.end());
  bytes_.resize((bytes_.size() + kWqeUnit - 1) / kWqeUnit * kWqeUnit);
}

}  // namespace ib::mthca
