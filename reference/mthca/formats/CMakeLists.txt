ibconform_library(mthca_formats DEPENDS wire)
