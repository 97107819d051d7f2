ibconform_library(runner DEPENDS report)
