ibconform_unit_tests(tools DEPENDS targets)
add_dependencies(tools_test ibconform)
set_tests_properties(tools PROPERTIES LABELS end-to-end TIMEOUT 300)
