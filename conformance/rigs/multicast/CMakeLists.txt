ibconform_library(multicast_rig DEPENDS harness GTest::gmock)
