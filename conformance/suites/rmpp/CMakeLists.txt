ibconform_suite(rmpp DEPENDS mad_peer)
