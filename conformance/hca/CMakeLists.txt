ibconform_library(hca DEPENDS hca_transport)
