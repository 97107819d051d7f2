# Apart from os, so that the agent does not need libdw.
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
ibconform_library(backtraces DEPENDS PkgConfig::DW)
