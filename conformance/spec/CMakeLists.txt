ibconform_library(spec DEPENDS PkgConfig::DEFLATE)
