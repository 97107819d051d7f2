ibconform_preload(ibconform-clock)
