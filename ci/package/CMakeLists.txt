# What `cmake --install` and CPack deliver. Programs find lib/ibconform relative to themselves, so
# these folders are fixed, and only the prefix can be chosen.
include(CMakePackageConfigHelpers)

install(TARGETS ibconform EXPORT ibconform DESTINATION bin)
install(TARGETS ibconform-sm ibconform-agent ibconform-on DESTINATION bin)
install(TARGETS ibconform-bridge ibconform-clock ipoib-reference keeper DESTINATION lib/ibconform)
install(FILES ibconform.1 ibconform-sm.1 DESTINATION share/man/man1)
install(FILES completion.bash RENAME ibconform DESTINATION share/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION share/doc/ibconform)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright DESTINATION share/doc/ibconform)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/ibconform)
install(FILES ${PROJECT_SOURCE_DIR}/conformance/targets/ipoib/plugins/example.c
        DESTINATION share/ibconform RENAME example_ipoib.c)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/ci/baselines ${PROJECT_SOURCE_DIR}/hwtests/labs
                  ${PROJECT_SOURCE_DIR}/conformance/targets/profiles DESTINATION share/ibconform)

install(FILES ${PROJECT_SOURCE_DIR}/reference/ipoib/plugin/ibconform_ipoib.h DESTINATION include)
# The public headers: those that the manual shows, and what they include. A test may cite any rule.
set(public_harness checks conformance host mad_port outcome registry reply sa_client scenario
    settings smp_client subnet wire_log)
set(public_fabric fabric faults node scheduler topology)
set(public_spec codes field layouts packet rate record repositories requirement routing_headers
    source transport_packet types)
set(public_spec/layouts counters inform_info mad mc_member node notice packet path_record port_info
    service_record tables topology_records)
set(public_suites/support tables)
foreach(folder harness fabric spec spec/layouts suites/support)
  foreach(name ${public_${folder}})
    install(FILES ${PROJECT_SOURCE_DIR}/conformance/${folder}/${name}.h
            DESTINATION include/ibconform/conformance/${folder})
  endforeach()
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/conformance/spec/requirements
        DESTINATION include/ibconform/conformance/spec)

configure_package_config_file(ibconformConfig.cmake.in ibconformConfig.cmake
                              INSTALL_DESTINATION lib/cmake/ibconform)
write_basic_package_version_file(ibconformConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT ibconform NAMESPACE ibconform:: FILE ibconformTargets.cmake
        DESTINATION lib/cmake/ibconform)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ibconformConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/ibconformConfigVersion.cmake
        DESTINATION lib/cmake/ibconform)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ibconform project")
set(CPACK_PACKAGE_DESCRIPTION
    "Judges subnet managers, IPoIB drivers, Linux kernels and real adapters, on a
simulated fabric that needs no InfiniBand hardware.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ibverbs-providers, infiniband-diags")
# Not opensm: installing it starts a subnet manager on the machine's real ports.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, libfmt-dev, libgmock-dev, qemu-system-x86, iproute2")
include(CPack)

add_test(NAME package COMMAND bats ${CMAKE_CURRENT_SOURCE_DIR}/package.bats)
set_tests_properties(package PROPERTIES LABELS end-to-end TIMEOUT 900
                     ENVIRONMENT BUILD=${PROJECT_BINARY_DIR})
