// The settings with which an operator tunes an SM. Few tests ask for each; settings.h has the rest.
#pragma once

#include "conformance/harness/settings.h"

namespace ibconform::harness::setting {

inline constexpr Setting kSwitchLifetime{"switch_lifetime", "The LifeTimeValue to give switches"};
inline constexpr Setting kHoqLife{"hoq_life", "The HOQLife of ports between switches"};
inline constexpr Setting kEdgeHoqLife{"edge_hoq_life",
                                      "The HOQLife of switch ports that face a host or a router"};
inline constexpr Setting kVlStallCount{"vl_stall_count",
                                       "The VLStallCount of ports between switches"};
inline constexpr Setting kEdgeVlStallCount{
    "edge_vl_stall_count", "The VLStallCount of switch ports that face a host or a router"};
inline constexpr Setting kPhyErrorThreshold{"phy_error_threshold",
                                            "The LocalPhyErrors to give ports"};
inline constexpr Setting kOverrunThreshold{"overrun_threshold", "The OverrunErrors to give ports"};
inline constexpr Setting kEnforcement{
    "enforcement", "Which way switches enforce partitions: `both`, `in`, `out` or `off`"};
inline constexpr Setting kLmcOnSwitches{"lmc_on_switches",
                                        "1 gives the LMC to each enhanced port 0 too"};
inline constexpr Setting kReassignLids{"reassign_lids",
                                       "1 makes a new SM ignore the LIDs that ports have"};
inline constexpr Setting kNoReregister{"no_reregister",
                                       "1 keeps the SM from setting ClientReregister"};
inline constexpr Setting kNoMulticastRouting{"no_multicast_routing",
                                             "1 keeps the SM from setting multicast tables"};
inline constexpr Setting kNoMulticastTop{"no_multicast_top",
                                         "1 keeps the SM from setting MulticastFDBTop"};
inline constexpr Setting kIgnoreOtherSms{"ignore_other_sms",
                                         "1 makes the SM master whoever else is there"};
inline constexpr Setting kStartNotActive{"start_not_active", "1 makes the SM start in NotActive"};
inline constexpr Setting kNoSweepOnTrap{"no_sweep_on_trap",
                                        "1 leaves each change to the next periodic sweep"};
inline constexpr Setting kFullSweeps{"full_sweeps",
                                     "1 makes each periodic sweep read the whole subnet"};
inline constexpr Setting kDisableNoisyPorts{
    "disable_noisy_ports", "1 disables a port after hundreds of error traps in a row"};
inline constexpr Setting kDropSubscriptions{
    "drop_subscriptions", "1 ends subscriptions with their port, and with the SM's time as master"};
inline constexpr Setting kHighLimit{"high_limit", "With `qos`, the VLHighLimit to give ports"};
inline constexpr Setting kHighArbitration{
    "high_arbitration", "With `qos`, the high-priority table, as `VL:WEIGHT` with commas between"};
inline constexpr Setting kLowArbitration{"low_arbitration", "The same for the low-priority table"};
inline constexpr Setting kHostSlToVl{"host_sl_to_vl", "As `sl_to_vl`, for hosts only"};
inline constexpr Setting kRouterSlToVl{"router_sl_to_vl", "As `sl_to_vl`, for routers only"};
inline constexpr Setting kSwitchSlToVl{"switch_sl_to_vl",
                                       "As `sl_to_vl`, for the external ports of switches only"};
inline constexpr Setting kPort0SlToVl{"port0_sl_to_vl",
                                      "As `sl_to_vl`, for each enhanced port 0 only"};
inline constexpr Setting kOptimizedSlToVl{
    "optimized_sl_to_vl", "1 sets all SL-to-VL tables of a switch at once, where it can do that"};
inline constexpr Setting kSharedSolicitedMlid{
    "shared_solicited_mlid",
    "1 gives the solicited-node groups of IPv6 one MLID for each partition"};
inline constexpr Setting kLaxJoins{"lax_joins",
                                   "1 lets a port join a group although it names other parameters"};
inline constexpr Setting kAliasByte{"alias_byte",
                                    "The fourth byte of each GUID that the SA chooses"};
inline constexpr Setting kTavorMtu{"tavor_mtu",
                                   "1 makes paths of an InfiniHost prefer an MTU of 1024"};
inline constexpr Setting kRouteCache{"route_cache",
                                     "1 keeps routes while hosts and leaves go and return"};
inline constexpr Setting kRoots{"roots", "The GUIDs of the switches at the top, one on a line"};
inline constexpr Setting kConnectRoots{"connect_roots", "1 adds routes between those switches"};
inline constexpr Setting kComputeNodes{
    "compute_nodes", "The port GUIDs of the hosts that `ftree` optimises for, one on a line"};
inline constexpr Setting kIoNodes{"io_nodes",
                                  "The same for hosts that may be anywhere in the tree"};
inline constexpr Setting kRoutingOrder{"routing_order",
                                       "The port GUIDs to route first, one on a line"};
inline constexpr Setting kPortShifting{
    "port_shifting", "1 varies the order in which a switch's equal ports are used"};
inline constexpr Setting kScatterSeed{"scatter_seed",
                                      "The seed for a random choice among equal ports"};
inline constexpr Setting kMeshAnalysis{"mesh_analysis",
                                       "1 makes `lash` look for the dimensions of a mesh"};
inline constexpr Setting kFirstVl{"first_vl", "The lowest VL that `lash` may use"};
inline constexpr Setting kHopWeights{
    "hop_weights", "Lines of a switch's GUID, a port, and the cost of leaving by it"};
inline constexpr Setting kRoutes{
    "routes", "For the engine `file`, forwarding tables as `dump_lfts` prints them"};
inline constexpr Setting kKeepAddresses{
    "keep_addresses",
    "1 makes the SM keep ports' LIDs and M_Keys on disk, for the next SM of the test"};
inline constexpr Setting kPartitionsPath{
    "partitions_path", "The path of a partitions.conf that each full sweep reads again"};
inline constexpr Setting kCounterSeconds{"counter_seconds",
                                         "The time between two readings of all ports' counters"};
inline constexpr Setting kVerbose{"verbose", "1 makes the SM log all that it can"};

inline constexpr std::array kTuning{kSwitchLifetime,
                                    kHoqLife,
                                    kEdgeHoqLife,
                                    kVlStallCount,
                                    kEdgeVlStallCount,
                                    kPhyErrorThreshold,
                                    kOverrunThreshold,
                                    kEnforcement,
                                    kLmcOnSwitches,
                                    kReassignLids,
                                    kNoReregister,
                                    kNoMulticastRouting,
                                    kNoMulticastTop,
                                    kIgnoreOtherSms,
                                    kStartNotActive,
                                    kNoSweepOnTrap,
                                    kFullSweeps,
                                    kDisableNoisyPorts,
                                    kDropSubscriptions,
                                    kHighLimit,
                                    kHighArbitration,
                                    kLowArbitration,
                                    kHostSlToVl,
                                    kRouterSlToVl,
                                    kSwitchSlToVl,
                                    kPort0SlToVl,
                                    kOptimizedSlToVl,
                                    kSharedSolicitedMlid,
                                    kLaxJoins,
                                    kAliasByte,
                                    kTavorMtu,
                                    kRouteCache,
                                    kRoots,
                                    kConnectRoots,
                                    kComputeNodes,
                                    kIoNodes,
                                    kRoutingOrder,
                                    kPortShifting,
                                    kScatterSeed,
                                    kMeshAnalysis,
                                    kFirstVl,
                                    kHopWeights,
                                    kRoutes,
                                    kKeepAddresses,
                                    kPartitionsPath,
                                    kCounterSeconds,
                                    kVerbose};

}  // namespace ibconform::harness::setting
