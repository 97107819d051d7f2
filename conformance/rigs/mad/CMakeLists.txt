ibconform_library(mad_peer COLD DEPENDS harness)
