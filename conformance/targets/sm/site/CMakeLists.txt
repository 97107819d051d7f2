ibconform_library(site_config COLD DEPENDS targets)
