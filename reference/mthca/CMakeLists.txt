ibconform_library(mthca DEPENDS access mthca_formats)
