ibconform_library(tap DEPENDS harness)
