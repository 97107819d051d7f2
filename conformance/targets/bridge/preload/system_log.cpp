// Keeps a simulated SM's "SUBNET UP" out of the machine's system log, where people and monitors
// would take it for news of the real fabric. Landlock cannot deny the log's socket.
#include "conformance/targets/bridge/preload/real.h"

extern "C" {

void DropLogLine() REPLACES(syslog);
void DropLogLine() {}
void DropLogList() REPLACES(vsyslog) __attribute__((alias("syslog")));
void DropCheckedLogLine() REPLACES(__syslog_chk) __attribute__((alias("syslog")));
void DropCheckedLogList() REPLACES(__vsyslog_chk) __attribute__((alias("syslog")));

}  // extern "C"
