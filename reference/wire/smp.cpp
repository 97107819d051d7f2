#include "reference/wire/smp.h"

namespace ib::wire {

void Smp::Transfer(Codec& codec) {
  header.Transfer(codec);
  codec.Field("M_Key", m_key);
  codec.Reserved(32 * 8);
  codec.Opaque("Data", data);
  codec.Reserved(128 * 8);
}

void DirectedRouteSmp::Transfer(Codec& codec) {
  codec.Field("BaseVersion", base_version);
  codec.Field("MgmtClass", mgmt_class);
  codec.Field("ClassVersion", class_version);
  codec.Field("Method", method);
  codec.Flag("D", returning);
  codec.Field("Status", status, 15);
  codec.Field("HopPointer", hop_pointer);
  codec.Field("HopCount", hop_count);
  codec.Field("TransactionID", tid);
  codec.Field("AttributeID", attribute);
  codec.Reserved(16);
  codec.Field("AttributeModifier", modifier);
  codec.Field("M_Key", m_key);
  codec.Field("DrSLID", dr_slid);
  codec.Field("DrDLID", dr_dlid);
  codec.Reserved(28 * 8);
  codec.Opaque("Data", data);
  codec.Opaque("InitialPath", initial_path);
  codec.Opaque("ReturnPath", return_path);
}

}  // namespace ib::wire
