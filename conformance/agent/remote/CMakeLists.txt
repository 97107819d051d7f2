ibconform_library(remote COLD DEPENDS agent_protocol harness TEST_DEPENDS agent_server)
