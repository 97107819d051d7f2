ibconform_library(verbs_rig COLD DEPENDS harness)
