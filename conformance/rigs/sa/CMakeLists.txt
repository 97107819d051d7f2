ibconform_library(sa_rig DEPENDS harness GTest::gmock)
