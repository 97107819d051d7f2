ibconform_library(cli DEPENDS report targets)

add_executable(ibconform main.cpp)
# Parsing the command line is not worth the compiler's time to optimise.
target_compile_options(ibconform PRIVATE -O0)
target_compile_definitions(ibconform PRIVATE IBCONFORM_VERSION="${PROJECT_VERSION}")
target_link_libraries(ibconform PRIVATE cli CLI11::CLI11 suites)
add_dependencies(ibconform ibconform-bridge)
