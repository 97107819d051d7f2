ibconform_library(runner DEPENDS backtraces report)
