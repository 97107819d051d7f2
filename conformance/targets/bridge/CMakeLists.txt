ibconform_library(bridge DEPENDS os port_stack)
