ibconform_library(cli DEPENDS console report targets)

add_executable(ibconform main.cpp)
# Parsing the command line is not worth the compiler's time to optimise.
target_compile_options(ibconform PRIVATE -O0)
target_compile_definitions(ibconform PRIVATE IBCONFORM_VERSION="${PROJECT_VERSION}")
# Of an inline function the linker keeps the first copy, so optimised code goes before the suites.
target_link_libraries(ibconform PRIVATE cli harness fabric spec CLI11::CLI11 suites)
add_dependencies(ibconform ibconform-bridge)
