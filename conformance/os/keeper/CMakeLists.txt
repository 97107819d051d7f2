# One runs beside every program that we start, so it is small and quick to load.
add_executable(keeper main.cpp bounded_log.cpp ${PROJECT_SOURCE_DIR}/conformance/os/children.cpp)
set_target_properties(keeper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_compile_options(keeper PRIVATE -fno-sanitize=all)
target_link_options(keeper PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
