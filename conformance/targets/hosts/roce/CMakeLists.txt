ibconform_library(roce_hosts COLD DEPENDS checkers remote targets PkgConfig::PCAP)
