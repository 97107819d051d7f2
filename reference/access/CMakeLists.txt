ibconform_library(access DEPENDS wire)
