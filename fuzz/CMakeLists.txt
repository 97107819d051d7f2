# libFuzzer comes with clang.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
add_executable(fuzzers EXCLUDE_FROM_ALL ${sources} ${targets})
# Only what is under test should guide the search.
target_compile_options(fuzzers PRIVATE -fno-sanitize=fuzzer-no-link)
target_link_options(fuzzers PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzzers PRIVATE agent_server console explorer external_sm hwtests ipoib_host
                      reference_sm remote subnet_world)

# The linter is of another release of clang, and has no libFuzzer header of its own.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources
                OUTPUT_STRIP_TRAILING_WHITESPACE)
target_compile_options(fuzzers PRIVATE -idirafter${resources}/include)
