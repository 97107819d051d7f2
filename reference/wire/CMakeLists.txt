ibconform_library(wire)
