ibconform_library(fabric DEPENDS spec PkgConfig::PCAP)
