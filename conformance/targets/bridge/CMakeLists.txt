ibconform_library(bridge DEPENDS os station)
