ibconform_library(harness DEPENDS fabric GTest::gmock)
