ibconform_library(infinihost DEPENDS adapters)
