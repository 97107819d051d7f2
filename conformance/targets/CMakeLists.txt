ibconform_library(targets DEPENDS harness port_stack)
