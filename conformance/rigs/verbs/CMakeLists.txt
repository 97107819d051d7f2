ibconform_library(verbs_rig DEPENDS harness)
