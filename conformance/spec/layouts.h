// Every layout.
#pragma once

#include <array>

#include "conformance/spec/layouts/counters.h"
#include "conformance/spec/layouts/inform_info.h"
#include "conformance/spec/layouts/mad.h"
#include "conformance/spec/layouts/mc_member.h"
#include "conformance/spec/layouts/node.h"
#include "conformance/spec/layouts/notice.h"
#include "conformance/spec/layouts/packet.h"
#include "conformance/spec/layouts/path_record.h"
#include "conformance/spec/layouts/port_info.h"
#include "conformance/spec/layouts/service_record.h"
#include "conformance/spec/layouts/tables.h"
#include "conformance/spec/layouts/topology_records.h"

namespace ibconform::spec {

inline constexpr std::array kAllLayouts{&lrh::kLayout,
                                        &grh::kLayout,
                                        &bth::kLayout,
                                        &deth::kLayout,
                                        &reth::kLayout,
                                        &atomic_eth::kLayout,
                                        &aeth::kLayout,
                                        &mad::kLayout,
                                        &gmp::kLayout,
                                        &smp::kLayout,
                                        &dr_smp::kLayout,
                                        &rmpp::kLayout,
                                        &sa::kLayout,
                                        &pma::kLayout,
                                        &class_port_info::kLayout,
                                        &notice::kLayout,
                                        &trap64::kLayout,
                                        &trap128::kLayout,
                                        &trap129::kLayout,
                                        &trap144::kLayout,
                                        &trap145::kLayout,
                                        &trap256::kLayout,
                                        &trap257::kLayout,
                                        &trap259::kLayout,
                                        &inform_info::kLayout,
                                        &inform_record::kLayout,
                                        &node_description::kLayout,
                                        &node_info::kLayout,
                                        &switch_info::kLayout,
                                        &sm_info::kLayout,
                                        &led_info::kLayout,
                                        &port_info::kLayout,
                                        &guid_info::kLayout,
                                        &pkey_table::kLayout,
                                        &sl_to_vl::kLayout,
                                        &vl_arbitration::kLayout,
                                        &lft::kLayout,
                                        &mft::kLayout,
                                        &node_record::kLayout,
                                        &port_record::kLayout,
                                        &sl_to_vl_record::kLayout,
                                        &switch_record::kLayout,
                                        &lft_record::kLayout,
                                        &mft_record::kLayout,
                                        &vl_arbitration_record::kLayout,
                                        &sm_record::kLayout,
                                        &pkey_record::kLayout,
                                        &link_record::kLayout,
                                        &guid_record::kLayout,
                                        &path_record::kLayout,
                                        &multipath_record::kLayout,
                                        &mc_member::kLayout,
                                        &service_record::kLayout,
                                        &port_counters::kLayout,
                                        &extended_counters::kLayout};

}  // namespace ibconform::spec
