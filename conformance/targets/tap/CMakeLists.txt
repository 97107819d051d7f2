ibconform_library(tap DEPENDS targets)
