pkg_check_modules(UMAD REQUIRED IMPORTED_TARGET libibumad)
ibconform_library(hwtests COLD DEPENDS agent_ibverbs harness remote toml_file topology
                  PkgConfig::UMAD)
# The kernel's header of the MAD device, which it includes, clashes with libibumad's.
set_property(SOURCE journal.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

add_test(NAME hardware_target COMMAND bats ${CMAKE_CURRENT_SOURCE_DIR}/hardware.bats)
add_test(NAME modern_fabrics COMMAND bats ${CMAKE_CURRENT_SOURCE_DIR}/modern.bats)
add_test(NAME two_machines COMMAND bats ${CMAKE_CURRENT_SOURCE_DIR}/peer.bats)
set_tests_properties(hardware_target modern_fabrics two_machines
                     PROPERTIES LABELS end-to-end TIMEOUT 900
                     ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
