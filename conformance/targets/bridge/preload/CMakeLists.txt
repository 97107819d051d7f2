ibconform_preload(ibconform-bridge)
