pkg_check_modules(UMAD REQUIRED IMPORTED_TARGET libibumad)
ibconform_library(umad_host DEPENDS manager PkgConfig::UMAD)

add_executable(ibconform-sm main.cpp)
# Parsing the command line is not worth the compiler's time to optimise.
target_compile_options(ibconform-sm PRIVATE -O0)
target_compile_definitions(ibconform-sm PRIVATE IBCONFORM_VERSION="${PROJECT_VERSION}")
target_link_libraries(ibconform-sm PRIVATE umad_host CLI11::CLI11)
