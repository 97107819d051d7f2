ibconform_library(topology DEPENDS spec)
