ibconform_library(suite_support DEPENDS harness model multicast_rig GTest::gmock)
