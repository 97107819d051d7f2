ibconform_library(host_worlds COLD DEPENDS cm_rig explorer ipoib_rig verbs_rig)
