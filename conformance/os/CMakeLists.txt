pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
ibconform_library(os COLD DEPENDS PkgConfig::SECCOMP PkgConfig::CRYPTO)
add_dependencies(os keeper)
