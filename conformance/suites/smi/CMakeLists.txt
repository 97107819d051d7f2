ibconform_suite(smi DEPENDS mad_peer)
