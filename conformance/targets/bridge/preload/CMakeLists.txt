# Loaded into other people's programs, so it carries no sanitizer and exports only what it replaces.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ibconform-bridge MODULE ${sources})
set_target_properties(ibconform-bridge PROPERTIES CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(ibconform-bridge PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(ibconform-bridge PRIVATE -fno-sanitize=all -static-libstdc++
                    LINKER:--exclude-libs,ALL)
