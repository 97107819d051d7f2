ibconform_library(infinihost DEPENDS transport)
