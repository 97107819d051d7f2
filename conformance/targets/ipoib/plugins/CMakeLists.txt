# Plug-ins in C, which know nothing of this project but the one header.
add_library(ipoib-example MODULE example.c)
add_library(renamed_example OBJECT example.c)
target_compile_definitions(renamed_example PRIVATE ibconform_ipoib_plugin=example_plugin)
add_library(ipoib-faulty MODULE EXCLUDE_FROM_ALL faulty.c $<TARGET_OBJECTS:renamed_example>)
add_dependencies(unit_tests ipoib-faulty)
set_target_properties(ipoib-example renamed_example ipoib-faulty PROPERTIES
                      PREFIX "" C_STANDARD 99 POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF
                      INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/reference/ipoib/plugin)
