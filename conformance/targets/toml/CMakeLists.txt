ibconform_library(toml_file DEPENDS tomlplusplus::tomlplusplus)
