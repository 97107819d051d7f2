ibconform_library(sm DEPENDS wire)
