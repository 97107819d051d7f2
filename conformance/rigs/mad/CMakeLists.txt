ibconform_library(mad_peer DEPENDS harness)
