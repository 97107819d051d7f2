ibconform_library(ipoib_host DEPENDS port_stack sa_client ipoib_plugin ${CMAKE_DL_LIBS})
