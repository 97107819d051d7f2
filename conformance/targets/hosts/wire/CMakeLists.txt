ibconform_library(wire_hosts COLD DEPENDS roce_hosts)
