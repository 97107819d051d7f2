# A machine that has an adapter and runs OpenSM for a production fabric, played in a mount namespace.
# Its devices are plain files. Every file of the host's has the word PRODUCTION in it.
# shellcheck shell=bash

export HOST_M_KEY=5ec2e7c0ffee4b31
export HOST_FILES="/dev/infiniband/umad0 /dev/infiniband/issm0 /dev/infiniband/uverbs0
  /sys/class/infiniband/mlx5_0/node_desc /sys/devices/adapter/infiniband/mlx5_0/node_desc
  /sys/class/infiniband_mad/umad0/ibdev /etc/opensm/opensm.conf /etc/rdma/opensm.conf
  /etc/infiniband-diags/ibdiag.conf /var/cache/opensm/guid2mkey /var/log/opensm.log"

# Makes a folder writable in this namespace alone. Its entries stay, but for the given ones.
shadow() {
  local stage entry
  stage=$(mktemp -d -p "$BATS_TEST_TMPDIR")
  mount -n -t tmpfs -o mode=755 fake "$stage"
  for entry in "$1"/*; do
    [[ " ${*:2} " == *" ${entry##*/} "* ]] && continue
    if [[ -L $entry ]]; then
      cp -P "$entry" "$stage"
    else
      if [[ -d $entry ]]; then mkdir "$stage/${entry##*/}"; else : >"$stage/${entry##*/}"; fi
      mount -n --rbind "$entry" "$stage/${entry##*/}"
    fi
  done
  mount -n --move "$stage" "$1"
}

# Takes away whatever this machine really has.
become_bare_host() {
  mount -n -t tmpfs fake /var/cache
  mount -n -t tmpfs fake /var/log
  shadow /etc opensm rdma infiniband-diags
  shadow /sys/class infiniband infiniband_mad infiniband_verbs infiniband_cm
  shadow /sys/devices
  shadow /dev infiniband
}

become_production_host() {
  local file
  become_bare_host
  mkdir -p /sys/devices/adapter/infiniband/mlx5_0 /sys/class/infiniband
  ln -s ../../devices/adapter/infiniband/mlx5_0 /sys/class/infiniband
  for file in $HOST_FILES; do
    mkdir -p "${file%/*}"
    echo '# PRODUCTION' >"$file"
  done
  echo "m_key 0x$HOST_M_KEY" >>/etc/opensm/opensm.conf
  echo "m_key=0x$HOST_M_KEY" >>/etc/infiniband-diags/ibdiag.conf
}

host_checksums() { find /var/cache /var/log /etc/opensm /dev/infiniband -type f -exec cksum {} + | sort; }

# on HOST SCRIPT runs a bash script on the bare or the production host.
on() {
  local unshare=(unshare --mount)
  ((EUID == 0)) || unshare+=(--map-root-user)
  "${unshare[@]}" true || skip "this machine gives no mount namespace"
  export -f shadow become_bare_host become_production_host host_checksums
  run "${unshare[@]}" bash -ec "become_$1_host; $2"
}
