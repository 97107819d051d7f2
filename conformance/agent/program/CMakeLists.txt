# A guest locks all of it into memory, so it gets only those parts of os/ that it uses.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(os ${PROJECT_SOURCE_DIR}/conformance/os)
add_executable(ibconform-agent ${sources} ${os}/ending.cpp ${os}/mappings.cpp ${os}/rdma_modules.cpp)
target_link_libraries(ibconform-agent PRIVATE agent_ibverbs agent_server)
