ibconform_suite(cm DEPENDS mad_peer)
