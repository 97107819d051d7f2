# Language level, warnings and build speed, for every target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ibconform)

option(IBCONFORM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
# Each new compiler has new warnings, which must not keep a user from building.
option(IBCONFORM_WERROR "Treat warnings as errors, as our CI does" OFF)

# Assertions state the invariants that the suite leans on, so they stay on in every build.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(IBCONFORM_OPTIMIZE -O2 CACHE STRING "Optimisation flags of a Release build")
set(CMAKE_C_FLAGS_RELEASE ${IBCONFORM_OPTIMIZE})
set(CMAKE_CXX_FLAGS_RELEASE ${IBCONFORM_OPTIMIZE})

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${IBCONFORM_WERROR}>:-Werror>
                    -Wno-missing-field-initializers)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
include_directories(${PROJECT_SOURCE_DIR})

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these inside std::string, std::vector and std::optional for correct code, and
  # its -Wshadow rejects a constructor parameter that is named after its member.
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread
                      -Wno-array-bounds -Wno-maybe-uninitialized -Wno-shadow -Wshadow=local
                      -fpch-preprocess)
  # A folder is one large unit. With more room before g++ collects its garbage, it compiles a
  # seventh faster, and takes 200 MiB more.
  add_compile_options(--param=ggc-min-heapsize=786432)
  # It takes each rule for a reference to the temporary that Define has copied.
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
  endif()
else()
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  # CMake also names the header by its absolute path, which ccache cannot match between checkouts.
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
endif()

if(IBCONFORM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
