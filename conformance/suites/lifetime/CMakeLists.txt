ibconform_suite(lifetime DEPENDS suite_support)
