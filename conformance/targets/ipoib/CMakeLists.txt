ibconform_library(ipoib_host DEPENDS station sa_client ipoib_plugin ${CMAKE_DL_LIBS}
                  TEST_DEPENDS targets)
