ibconform_library(cm_rig DEPENDS harness)
