ibconform_library(golden DEPENDS checkers pugixml::pugixml TEST_DEPENDS wire)
