// The keeper is the parent of each program that we start. It adopts all that the program starts in
// turn, and ends them when the program ends or when its owner does, in whatever way.
//
// Owner and keeper share a SOCK_SEQPACKET socket, on which each message is one int:
//
//   keeper to owner   the program's process id; at the very end, its wait status
//   owner to keeper   a signal for the program; the end of the stream means SIGKILL for all
#pragma once

namespace ibconform::os::keeper {

// Its arguments. A descriptor that it lacks is -1, and a folder that it lacks is empty.
enum Argument {
  kProgram = 1,  // These two are process ids.
  kOwner,
  kSocket,
  kOutput,  // The pipe into which the program prints,
  kLog,     // and the file for that.
  kFolder,  // Where the program may keep logs of its own.
  kArgumentCount,
};

}  // namespace ibconform::os::keeper
