pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET libibverbs)
ibconform_library(agent_ibverbs DEPENDS PkgConfig::IBVERBS)
