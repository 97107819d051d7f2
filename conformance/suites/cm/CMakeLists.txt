ibconform_suite(cm DEPENDS cm_rig ipoib_rig mad_peer suite_support)
