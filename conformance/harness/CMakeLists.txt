ibconform_library(harness DEPENDS checkers fabric os GTest::gmock)
