ibconform_library(cli COLD DEPENDS bridged_hosts console explorer external_sm host_worlds hwtests linux_hosts
                  reference_hosts reference_sm runner site_config sm_variants soundness subnet_watch
                  subnet_world tap wire_hosts)

set_property(SOURCE own_tests.cpp PROPERTY COMPILE_DEFINITIONS IBCONFORM_VERSION_MARK=${version_mark})

add_executable(ibconform main.cpp)
# Parsing the command line is not worth the compiler's time to optimise.
target_compile_options(ibconform PRIVATE -O0)
target_compile_definitions(ibconform PRIVATE IBCONFORM_VERSION="${PROJECT_VERSION}")
# Of an inline function the linker keeps the first copy, so optimised code goes before the suites.
target_link_libraries(ibconform PRIVATE cli harness fabric spec CLI11::CLI11 suites)
# Or each worker would look the same symbols up again.
target_link_options(ibconform PRIVATE LINKER:-z,now)
# Libraries of tests find the harness in the program.
set_target_properties(ibconform PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(ibconform ibconform-bridge ibconform-clock)

file(GLOB scripts CONFIGURE_DEPENDS *.bats)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  add_test(NAME ${name} COMMAND bats ${script})
  set_tests_properties(${name} PROPERTIES LABELS end-to-end TIMEOUT 2400
                       ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
endforeach()

# The reference may not even warn.
add_test(NAME reference_conforms COMMAND ibconform run --fail-fast)
add_test(NAME founding_defects_are_caught
         COMMAND ${PROJECT_SOURCE_DIR}/ci/mutants --build ${PROJECT_BINARY_DIR} named founding*)
set_tests_properties(founding_defects_are_caught PROPERTIES LABELS end-to-end PROCESSORS 2)
add_test(NAME reference_conforms_through_mthca
         COMMAND ibconform run --channel mthca --filter mad.* --filter smi.* --filter rmpp.*
                 --filter cm.* --filter sm.discovery.* --filter sm.handover.* --filter events.report.*)
add_test(NAME bridge_conforms COMMAND ibconform run --channel bridge)
set_tests_properties(bridge_conforms PROPERTIES LABELS end-to-end)
add_test(NAME opensm_gate
         COMMAND ibconform run --sm ${PROJECT_SOURCE_DIR}/build/tools/usr/sbin/opensm
                 --baseline ${PROJECT_SOURCE_DIR}/ci/baselines/opensm.json
                 --out ${PROJECT_BINARY_DIR}/opensm-results)
set_tests_properties(opensm_gate PROPERTIES LABELS end-to-end RUN_SERIAL ON)
