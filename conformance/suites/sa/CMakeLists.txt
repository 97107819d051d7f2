ibconform_suite(sa DEPENDS suite_support)
