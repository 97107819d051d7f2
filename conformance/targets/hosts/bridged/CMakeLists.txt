ibconform_library(bridged_hosts DEPENDS bridge remote targets)
add_dependencies(bridged_hosts ibconform-agent)
