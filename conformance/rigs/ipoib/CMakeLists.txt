ibconform_library(ipoib_rig COLD DEPENDS harness multicast_rig)
