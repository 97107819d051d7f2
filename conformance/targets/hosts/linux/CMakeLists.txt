pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf libdw)
ibconform_library(linux_hosts COLD DEPENDS remote roce_hosts infinihost targets PkgConfig::ARCHIVE
                  PkgConfig::ELF
                  TEST_DEPENDS ipoib_rig ipoib_host reference_sm)
add_dependencies(linux_hosts ibconform-agent ibconform-on)
set_tests_properties(linux_hosts PROPERTIES LABELS end-to-end TIMEOUT 600
                     ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
