ibconform_library(manager DEPENDS sm sa)
