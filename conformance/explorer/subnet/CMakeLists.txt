ibconform_library(subnet_world COLD DEPENDS explorer suite_support)
