# Runs in the guest, and under the bridge's preloaded library, so it carries no sanitizer.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ibconform-agent ${sources} ${PROJECT_SOURCE_DIR}/conformance/os/mappings.cpp)
target_link_libraries(ibconform-agent PRIVATE fmt::fmt-header-only)
target_compile_options(ibconform-agent PRIVATE -fno-sanitize=all)
target_link_options(ibconform-agent PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
