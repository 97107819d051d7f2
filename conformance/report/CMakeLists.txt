# The page's template becomes a string constant, so that the program needs no data files.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.xsl)
file(READ page.xsl page)
file(CONFIGURE OUTPUT page.xsl.inc CONTENT "R\"xsl(@page@)xsl\"" @ONLY)

pkg_check_modules(XSLT REQUIRED IMPORTED_TARGET libxslt)
ibconform_library(report COLD DEPENDS harness nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::XSLT)
target_include_directories(report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The comments that name a rule become a table. It is compiled by itself, since it changes whenever
# one of them moves.
file(GLOB_RECURSE tagged CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/reference/*.h ${PROJECT_SOURCE_DIR}/reference/*.cpp
     ${PROJECT_SOURCE_DIR}/conformance/adapters/*.cpp ${PROJECT_SOURCE_DIR}/conformance/fabric/*.cpp
     ${PROJECT_SOURCE_DIR}/conformance/spec/*.cpp ${PROJECT_SOURCE_DIR}/conformance/transport/*.cpp)
list(FILTER tagged EXCLUDE REGEX "_test\\.cpp$")
list(TRANSFORM tagged PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE tagged_paths)
set(table ${CMAKE_CURRENT_BINARY_DIR}/rule_tags.cpp)
add_custom_command(OUTPUT ${table}
                   COMMAND awk -f ${CMAKE_CURRENT_SOURCE_DIR}/rule_tags.awk ${tagged} > ${table}
                   DEPENDS rule_tags.awk ${tagged_paths}
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
target_sources(report PRIVATE ${table})
set_property(SOURCE ${table} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
