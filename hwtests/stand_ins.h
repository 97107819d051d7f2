// Keeps a live subnet's keys from the tests. Each key that comes in is replaced by a stand-in, and
// each stand-in that goes out by its key. What a test never has, no capture or message can quote.
//
// The exchange is one to one and keeps zero, so keys compare as they do on the wire. A near miss of
// a stand-in goes out as the same near miss of its key. A key of the test's own goes out as it is.
#pragma once

#include <map>
#include <random>
#include <set>

#include "conformance/spec/record.h"

namespace ibconform::hardware {

class StandIns {
 public:
  // The stand-in for this value of a key's field.
  uint64_t For(const spec::Field& field, uint64_t key);
  spec::Record Concealed(spec::Record attribute);

  // These take a MAD, or a whole RMPP transfer.
  void Conceal(std::span<uint8_t> mad);
  Bytes Revealed(ByteView mad);

  // A faulty agent may put a key where none belongs. This overwrites those that are known, in
  // either byte order.
  Bytes Scrubbed(ByteView mad) const;

 private:
  // An M_Key, an SM_Key and a ServiceKey have nothing to do with each other.
  struct Kind {
    std::map<Bytes, Bytes> stand_in_of;
    std::map<Bytes, Bytes> key_of;
    std::vector<Bytes> made;  // The stand-ins that hide a secret.
  };

  void Conceal(std::span<uint8_t> bytes, const spec::Field& field);
  void Reveal(std::span<uint8_t> bytes, const spec::Field& field);
  Bytes NewStandIn(size_t size);
  void NoteSecret(ByteView key);

  std::map<std::string_view, Kind> kinds_;  // By the field's name.
  std::set<uint64_t> secret_words_;
  std::mt19937_64 random_;  // Its seed is fixed: a stand-in owes nothing to its key.
};

}  // namespace ibconform::hardware
