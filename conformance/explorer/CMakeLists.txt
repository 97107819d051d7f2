ibconform_library(explorer DEPENDS report runner)
