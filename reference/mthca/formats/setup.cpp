#include "reference/mthca/formats/setup.h"

namespace ib::mthca {
namespace {

void LowBits(Codec& codec, std::string_view name, uint8_t& value, unsigned width) {
  codec.Reserved(8 - width);
  codec.Field(name, value, width);
}

void HighNibble(Codec& codec, std::string_view name, uint8_t& value) {
  codec.Field(name, value, 4);
  codec.Reserved(4);
}

// A table is aligned, so the low byte of its address is free to hold its size.
void SizedTable(Codec& codec, std::string_view name, TableLayout::Table& table) {
  uint64_t high_bytes = table.base >> 8;
  codec.Field(name, high_bytes, 56);
  codec.Field("log_entries", table.log_entries);
  table.base = high_bytes << 8;
}

}  // namespace

void AttachedMemory::Transfer(Codec& codec) {
  codec.Field("start", start);
  codec.Field("end", end);
}

void AdapterInfo::Transfer(Codec& codec) {
  Gap(codec, 0x00, 0x10);
  codec.Field("inta_pin", interrupt_pin);
}

void DeviceLimits::Transfer(Codec& codec) {
  Gap(codec, 0x00, 0x10);
  codec.Field("max_srq_sz", log_srq_depth);
  codec.Field("max_qp_sz", log_queue_depth);
  LowBits(codec, "rsvd_qp", log_reserved_qps, 4);
  Gap(codec, 0x13, 0x14);
  HighNibble(codec, "rsvd_srq", log_reserved_srqs);
  Gap(codec, 0x15, 0x19);
  codec.Field("max_cq_sz", log_cq_entries);
  LowBits(codec, "rsvd_cq", log_reserved_cqs, 4);
  Gap(codec, 0x1B, 0x1E);
  LowBits(codec, "rsvd_eq", log_reserved_eqs, 4);
  Gap(codec, 0x1F, 0x20);
  HighNibble(codec, "rsvd_mtt", log_reserved_segments);
  Gap(codec, 0x21, 0x22);
  LowBits(codec, "rsvd_mrw", log_reserved_regions, 4);
  Gap(codec, 0x23, 0x29);
  LowBits(codec, "max_req_qp", log_initiator_depth, 6);
  Gap(codec, 0x2A, 0x2B);
  LowBits(codec, "max_res_qp", log_responder_resources, 6);
  Gap(codec, 0x2C, 0x36);
  codec.Field("max_mtu", mtu, 4);
  codec.Field("max_port_width", port_width, 4);
  codec.Field("max_vl", vls, 4);
  codec.Field("num_ports", ports, 4);
  Word(codec, "max_gid", log_gids, 4);
  codec.Field("stat_rate_support", static_rates);
  codec.Reserved(12);
  codec.Field("max_pkey", log_pkeys, 4);
  Gap(codec, 0x40, 0x44);
  codec.Field("flags", flags);
  HighNibble(codec, "rsvd_uar", reserved_uars);
  Gap(codec, 0x49, 0x51);
  codec.Field("max_sg", sges);
  codec.Field("max_desc_sz", wqe_size);
  Gap(codec, 0x54, 0x64);
  HighNibble(codec, "rsvd_pd", reserved_pds);
  Gap(codec, 0x65, 0x82);
  codec.Field("qpc_entry_sz", qp_entry);
  Gap(codec, 0x84, 0x86);
  codec.Field("eqpc_entry_sz", extended_qp_entry);
  codec.Field("eqc_entry_sz", eq_entry);
  codec.Field("cqc_entry_sz", cq_entry);
  codec.Field("srq_entry_sz", srq_entry);
  codec.Field("uar_entry_sz", uar_entry);
}

void TableLayout::Transfer(Codec& codec) {
  Gap(codec, 0x00, 0x14);
  Word(codec, "udp", check_datagram_port, 1);
  Gap(codec, 0x18, 0x30);
  SizedTable(codec, "qpc_base", qps);
  Gap(codec, 0x38, 0x48);
  SizedTable(codec, "srqc_base", srqs);
  SizedTable(codec, "cqc_base", cqs);
  Gap(codec, 0x58, 0x60);
  codec.Field("eqpc_base", extended_qps.base);
  Gap(codec, 0x68, 0x80);
  SizedTable(codec, "eqc_base", eqs);
  Gap(codec, 0x88, 0x90);
  codec.Field("rdb_base", responder_slots.base);
  Gap(codec, 0x98, 0xC0);
  codec.Field("mc_base", groups.base);
  Gap(codec, 0xC8, 0xD0);
  Word(codec, "log_mc_entry_sz", log_group_size, 16);
  Word(codec, "mc_hash_sz", group_buckets, 16);
  Word(codec, "log_mc_table_sz", groups.log_entries, 8);
  Gap(codec, 0xDC, 0xF0);
  codec.Field("mpt_base", regions.base);
  Word(codec, "log_mpt_sz", regions.log_entries, 8);
  Gap(codec, 0xFC, 0x100);
  codec.Field("mtt_base", segments.base);
  Gap(codec, 0x108, 0x130);
  codec.Field("uar_scratch_base", uar_scratch.base);
  Gap(codec, 0x138, kSize);
}

void PortSetup::Transfer(Codec& codec) {
  codec.Reserved(16);
  codec.Field("mtu_cap", mtu, 4);
  codec.Field("port_width", width, 4);
  codec.Field("vl_cap", vls, 4);
  codec.Reserved(4);
  Word(codec, "max_gid", gids, 16);
  Word(codec, "max_pkey", pkeys, 16);
  Gap(codec, 0x0C, kSize);
}

void PortChange::Transfer(Codec& codec) {
  Gap(codec, 0x00, 0x04);
  codec.Field("cap_mask", capability_mask);
  Gap(codec, 0x08, kSize);
}

}  // namespace ib::mthca
