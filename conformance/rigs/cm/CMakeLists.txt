ibconform_library(cm_rig COLD DEPENDS harness)
