ibconform_library(multicast_rig DEPENDS sa_rig)
