ibconform_library(harness DEPENDS checkers fabric GTest::gmock)
