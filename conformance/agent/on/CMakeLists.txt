add_executable(ibconform-on main.cpp ${PROJECT_SOURCE_DIR}/conformance/os/ending.cpp)
target_link_libraries(ibconform-on PRIVATE agent_protocol)
target_link_options(ibconform-on PRIVATE -static-libstdc++)
