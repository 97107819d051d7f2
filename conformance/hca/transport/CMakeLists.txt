ibconform_library(hca_transport DEPENDS fabric)
