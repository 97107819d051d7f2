"""Which tests a mechanical mutant meets. Leaving a test out can only lower the score."""

# A selection is a filter, and any further options of `ibconform run`. The first kill ends a trial,
# so each list starts with the likeliest to kill, and its long families of like tests come last.
SA = ["sa.records.*", "sa.path.*", "sa.[c-l]*", "events.*", "sa.[n-z]* --exclude sa.records.* "
      "--exclude sa.path.*", "sa.[ab]*", "sa.m[b-z]*", "sa.mask.*"]
SM = ["sm.change.*", "sm.[d-z]*", "mthca.trap.*", "sm.[ab]*"]
SEVERAL_SMS = ["sm.standby.*", "sm.t*", "sm.handover.*", "sm.election.*", "sm.sweep.*"]
GROUPS = ["sa.create.*", "sa.join.*", "sa.leave.*", "sa.groups.*"]
ACCESS = ["mad.*", "rmpp.*", "smi.*"]
VERBS = ["verbs.basics.*", "mthca.*", "verbs.[c-r]*", "verbs.srq.*", "verbs.w*", "transport.*"]
DRIVER_MADS = ["mad.address.* --channel mthca", "smi.* --channel mthca",
               "sm.info.* --channel mthca", "*_on_infinihost"]
# The stand-alone SM runs on the wall clock, so it meets one test of each thing that it adds.
PROGRAM = ["sm.info.*", "sa.header.*", "sm.partition_file.comments", "sm.vl15.timeouts_*",
           "sm.vl15.window_of_1_*", "sm.sweep.at_*", "sa.multipath.request_of_two_*"]

# By the first prefix that the file has, below reference/.
SELECTIONS = {
    "access/cm/": ["cm.*", "ipoib.conn*", "ipoib.teardown.*"],
    "access/sa_client/": ["ipoib.*"],
    "access/rmpp": ["rmpp.*", "sa.header.*"],
    "access/": [*ACCESS, "mthca.[lst]*", "cm.*", "events.report.*", "sa.header.*",
                "sm.discovery.sm_*", "sm.[i-v]*"],
    "ipoib/frames/dhcp": ["ipoib.d*"],
    "ipoib/": ["ipoib.*"],
    "manager/umad/": PROGRAM,
    "mthca/": [*VERBS, *DRIVER_MADS, "verbs.step.*", "ipoib.rejoin.*", "ipoib.join.*"],
    "sa/alias": ["sa.alias.*", *SA],
    "sa/forwarding": ["events.*"],
    "sa/subscriptions": ["events.*"],
    "sa/services": ["sa.service.*", *SA],
    "sa/groups": [*GROUPS, *SA, "sm.multicast.*", "sm.partition_file.*"],
    "sa/membership": [*GROUPS, *SA],
    "sa/": [*SA, "sm.partition_file.*"],
    "sm/partition": ["sm.partition*", "sa.path.*", "sa.[cg]*", "ipoib.partition.*"],
    "sm/requests": [*SEVERAL_SMS, *SM, "events.*"],
    "sm/election": [*SEVERAL_SMS, "sm.found.*"],
    "sm/subnet_manager": [*SEVERAL_SMS, *SM, "events.*", "sa.[d-j]*"],
    "wire/notice": ["events.*", "sm.standby.*", "ipoib.multicast.*", "ipoib.join.*"],
    "wire/sa.": ["sa.features.*", "sa.header.*", "sa.records.*", "events.report.*"],
    "wire/cm": ["cm.*", "ipoib.conn*"],
    "wire/": ["sa.records.*", *ACCESS, *SA[1:], *SM, "ipoib.multicast.*"],
    "": [*SM, *SA],
}


def selections_for(file: str) -> list[str]:
    return next(selections for prefix, selections in SELECTIONS.items()
                if file.startswith(f"reference/{prefix}"))
