ibconform_library(cm DEPENDS access)
