ibconform_library(multicast_rig COLD DEPENDS sa_rig)
