// The services that ports advertise (IBA vol. 1, 15.2.5.14).
//
//   absent -- Set --> live -- Set --> live, with a new lease
//   live -- Delete, or the lease ends --> absent
//
// Invariant: there is at most one record for each ServiceID, GID and P_Key.
#pragma once

#include <map>
#include <tuple>

#include "reference/access/quota.h"
#include "reference/sa/view.h"
#include "reference/wire/service_record.h"

namespace ib::sa {

// They are shared out among the ports that register them, as access::Quota does.
inline constexpr size_t kMaxServices = 65'536;

// A lease needs no timer: a record that has outlived it is never shown, and makes room on demand.
class Services {
 public:
  Answer Find(const Request& request) const;
  Answer Set(const Request& request, const View& view);
  Answer Delete(const Request& request, const View& view);

 private:
  using Identity = std::tuple<uint64_t, Gid, PKey>;

  struct Entry {
    wire::ServiceRecord record;
    bool is_partitioned = false;  // Whether it was registered with a P_Key.
    Guid registrant{};            // It need not be the service's own port.
    std::optional<Instant> expiry;

    bool HasExpired(Instant now) const { return expiry && *expiry <= now; }
    bool IsVisibleTo(const Request& request) const;
    wire::ServiceRecord AsShownTo(const Request& request) const;
  };

  Entry* FindLive(const Identity& identity, Instant now);
  bool MakeRoomFor(Guid registrant, Instant now);
  void Remove(const Identity& identity);

  std::map<Identity, Entry> entries_;
  access::Quota<Guid> quota_{kMaxServices};
};

}  // namespace ib::sa
