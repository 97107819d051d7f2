ibconform_suite(corners DEPENDS suite_support)
