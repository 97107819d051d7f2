ibconform_library(port_stack DEPENDS cm fabric mthca_stack)
