# The built-in profiles become string constants, so that the program needs no data files.
file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/conformance/targets/profiles/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
foreach(profile ${profiles})
  cmake_path(GET profile STEM name)
  file(READ ${profile} text)
  string(APPEND entries "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_profiles.inc CONTENT "@entries@" @ONLY)

ibconform_library(external_sm COLD DEPENDS backtraces bridge site_config targets toml_file)
target_include_directories(external_sm PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
