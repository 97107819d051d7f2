ibconform_library(subnet_watch DEPENDS targets)
