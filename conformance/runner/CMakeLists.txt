ibconform_library(runner COLD DEPENDS backtraces report)
