# One folder is one library. Its *_test.cpp files are its unit tests.

add_library(suites INTERFACE)
add_custom_target(unit_tests)

# Adds each folder that has a CMakeLists.txt, in and below the given ones.
function(ibconform_add_folders)
  foreach(top ${ARGN})
    file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${top}/CMakeLists.txt)
    foreach(list ${lists})
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endfunction()

function(ibconform_optimize_less name)
  if(CMAKE_BUILD_TYPE STREQUAL "Release" AND IBCONFORM_OPTIMIZE STREQUAL "-O2")
    target_compile_options(${name} PRIVATE -O1)
  endif()
endfunction()

# A precompiled header fits one level of optimisation, so code, cold code and tests each have one.
function(ibconform_precompile_headers)
  set(standard <algorithm> <array> <chrono> <deque> <filesystem> <fstream> <functional> <map>
      <memory> <optional> <random> <ranges> <set> <span> <sstream> <string> <unordered_map>
      <variant> <vector> <fmt/format.h>)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  foreach(kind code cold test)
    add_library(${kind}_pch OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${kind}_pch PUBLIC fmt::fmt)
    target_precompile_headers(${kind}_pch PRIVATE ${standard})
  endforeach()
  ibconform_optimize_less(cold_pch)
  target_precompile_headers(test_pch PRIVATE <gmock/gmock.h>)
  target_compile_options(test_pch PRIVATE -O0)
  target_link_libraries(test_pch PRIVATE GTest::gmock)
endfunction()

function(ibconform_reuse_headers name from)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${name} REUSE_FROM ${from})
  endif()
endfunction()

# Tests compile three times faster without optimisation, and spend their time in libraries.
function(ibconform_compile_as_test name)
  target_compile_options(${name} PRIVATE -O0)
  ibconform_reuse_headers(${name} test_pch)
  target_link_libraries(${name} PRIVATE fmt::fmt GTest::gmock)
endfunction()

# ibconform_unit_tests(NAME [DEPENDS target...]) builds the folder's *_test.cpp files.
function(ibconform_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" DEPENDS)
  file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
  if(NOT tests)
    return()
  endif()
  add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
  ibconform_compile_as_test(${name}_test)
  target_link_libraries(${name}_test PRIVATE ${arg_DEPENDS} GTest::gmock_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(unit_tests ${name}_test)
endfunction()

# ibconform_library(NAME [COLD] [DEPENDS target...] [TEST_DEPENDS target...]). COLD is for code in
# which no run spends its time: it is optimised less, and so compiles a third faster.
function(ibconform_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg COLD "" "DEPENDS;TEST_DEPENDS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")
  add_library(${name} STATIC ${sources})
  if(arg_COLD)
    ibconform_optimize_less(${name})
    ibconform_reuse_headers(${name} cold_pch)
  else()
    ibconform_reuse_headers(${name} code_pch)
  endif()
  target_link_libraries(${name} PUBLIC fmt::fmt ${arg_DEPENDS})
  ibconform_unit_tests(${name} DEPENDS ${name} ${arg_TEST_DEPENDS})
endfunction()

# ibconform_suite(AREA [DEPENDS target...]) builds a folder of conformance tests.
function(ibconform_suite area)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" DEPENDS)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(suite_${area} STATIC ${sources})
  ibconform_compile_as_test(suite_${area})
  target_link_libraries(suite_${area} PUBLIC harness ${arg_DEPENDS})
  # Nothing refers to a test by name: it registers itself, so the linker must keep all of it.
  target_link_libraries(suites INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,suite_${area}>)
endfunction()

# ibconform_preload(NAME) builds a library that is loaded into other people's programs, so it
# carries no sanitizer and exports only what it replaces.
function(ibconform_preload name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} MODULE ${sources})
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${name} PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
  target_link_options(${name} PRIVATE -fno-sanitize=all -static-libstdc++ LINKER:--exclude-libs,ALL)
endfunction()
