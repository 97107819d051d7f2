ibconform_library(adapters DEPENDS transport)
