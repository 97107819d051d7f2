ibconform_unit_tests(tools DEPENDS external_sm)
add_dependencies(tools_test ibconform)
set_tests_properties(tools PROPERTIES LABELS end-to-end TIMEOUT 300)
