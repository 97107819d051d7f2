ibconform_suite(events DEPENDS suite_support)
