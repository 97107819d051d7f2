ibconform_library(host_worlds DEPENDS cm_rig explorer ipoib_rig verbs_rig)
