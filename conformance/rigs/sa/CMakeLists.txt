ibconform_library(sa_rig COLD DEPENDS harness GTest::gmock)
