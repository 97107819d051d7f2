pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET libibverbs)
ibconform_library(hardware_verbs DEPENDS spec PkgConfig::IBVERBS)
