ibconform_library(suite_support DEPENDS harness GTest::gmock)
