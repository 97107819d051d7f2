ibconform_library(remote DEPENDS targets)
add_dependencies(remote ibconform-agent)
