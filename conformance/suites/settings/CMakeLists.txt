ibconform_suite(settings DEPENDS suite_support)
