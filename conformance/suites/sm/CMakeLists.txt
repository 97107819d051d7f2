ibconform_suite(sm DEPENDS suite_support)
