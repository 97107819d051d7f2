ibconform_library(bridge DEPENDS station)
