ibconform_library(ipoib_host DEPENDS backtraces port_stack sa_client ipoib_plugin ${CMAKE_DL_LIBS})
