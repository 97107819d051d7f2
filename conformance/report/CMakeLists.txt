ibconform_library(report DEPENDS harness nlohmann_json::nlohmann_json pugixml::pugixml)
