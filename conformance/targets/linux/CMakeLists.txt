ibconform_library(linux_target DEPENDS remote hca)
