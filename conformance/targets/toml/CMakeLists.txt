ibconform_library(toml_file COLD DEPENDS topology tomlplusplus::tomlplusplus)
