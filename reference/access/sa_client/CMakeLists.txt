ibconform_library(sa_client DEPENDS access)
