ibconform_library(explorer COLD DEPENDS report runner)
