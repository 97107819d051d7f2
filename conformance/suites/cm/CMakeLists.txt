ibconform_suite(cm DEPENDS cm_rig mad_peer)
