ibconform_suite(sma)
