// The layouts of packets and of the management classes, but for the CM.
#pragma once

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
