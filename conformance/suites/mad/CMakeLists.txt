ibconform_suite(mad DEPENDS mad_peer)
