ibconform_library(sa DEPENDS sm)
