ibconform_library(model DEPENDS fabric)
