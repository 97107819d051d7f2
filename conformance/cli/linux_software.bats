#!/usr/bin/env bats
# --linux, --module and --rdma-core judge what the user has named. The builds here are patched copies
# of Debian's kernel and of this machine's rdma-core.
# shellcheck disable=SC2154  # bats sets `output`

load helpers

KERNEL=$(realpath "$BATS_TEST_DIRNAME/../../build/tools/kernel")
INSTALLED=$(dirname "$(find "$KERNEL" -name modules.builtin)")
IMAGE=$(find "$KERNEL" -type f -name 'vmlinuz*')
RELEASE=${INSTALLED##*/}
MODULES=root/lib/modules/$RELEASE
STACK=$BATS_FILE_TMPDIR/infiniband
LIBRARIES=/usr/lib/x86_64-linux-gnu

# Debian 13 compresses its modules.
setup_file() {
  cp -r "$INSTALLED/kernel/drivers/infiniband" "$STACK"
  find "$STACK" -name '*.xz' -exec unxz {} +
}

gate() {
  ibconform run -j 1 --out out --baseline "$(linux_baseline)" "$@"
}
judge() { gate --filter mad.dispatch.get --linux "$@"; }

# has_fact NAME FILE: the report gives this file's hash under the name.
has_fact() { jq -r --arg name "$1" '.facts[$name]' out/report.json | grep ", sha256:$(sha256sum <"$2" | cut -c 1-64)$"; }

# patched MODULE EXPRESSION prints it changed, and no longer signed.
patched() { LC_ALL=C sed -e "$2" -e 's/~Module signature appended~/~Module signature left out~/' "$STACK/$1"; }

# A root with Debian's image and modules.
make_root() {
  mkdir -p root/boot "$MODULES"/{updates,extra}
  ln -s "$IMAGE" "root/boot/vmlinuz-$RELEASE"
  ln -s "$INSTALLED"/{kernel,modules.builtin} "$MODULES"
}

# shellcheck disable=SC2016  # Perl expands it.
make_build_tree() {
  mkdir -p tree/arch/x86/boot
  cp "$IMAGE" tree/arch/x86/boot/bzImage
  cp -rs "$INSTALLED"/{kernel/{crypto,drivers,fs,lib,net},modules.builtin} tree
  find tree -name '*.ko.xz' -exec perl -e 'rename $_, s/\.xz$//r for @ARGV' {} +
  sed 's|^kernel/||; s/\.ko$/.o/' "$INSTALLED/modules.order" >tree/modules.order
}

# make_prefix FOLDER. Its libibverbs would find the system's providers by itself.
make_prefix() {
  mkdir -p "$1"/{bin,lib/libibverbs}
  cp "$LIBRARIES"/{libibverbs.so.1,librdmacm.so.1,libibumad.so.3} "$1/lib"
  cp "$LIBRARIES"/libibverbs/lib{mthca,rxe}-rdmav*.so "$1/lib/libibverbs"
  cp /usr/bin/ibv_devices "$1/bin"
}

@test "an image that is not the kernel's latest, or not whole, is refused" {
  make_root
  mv "$MODULES" root/lib/modules/5.0.0
  refuses "its kernel is $RELEASE, and it has no lib/modules/$RELEASE" judge root
  rm root/boot/vmlinuz-*
  echo broken >"root/boot/vmlinuz-$RELEASE"
  refuses "it is not an x86 kernel image" judge root
  head -c 4000000 "$IMAGE" >"root/boot/vmlinuz-$RELEASE"
  refuses "the kernel image is cut off" judge root
  make_build_tree
  touch -d yesterday tree/arch/x86/boot/bzImage
  echo "Linux version $RELEASE #2 SMP today" >tree/vmlinux
  refuses "bzImage is of an older build than vmlinux" judge tree
}

@test "a stale vmlinux is not booted, and an update wins even if it is compressed" {
  make_root
  echo stale >"root/boot/vmlinux-$RELEASE"
  mkdir root/lib/modules/{0.1,9.9}
  echo broken | tee root/lib/modules/{0.1,9.9}/ib_core.ko >"$MODULES/extra/ib_mthca.ko"
  patched hw/mthca/ib_mthca.ko s/MT23108/MT-MINE/ | xz -0 >"$MODULES/updates/ib_mthca.ko.xz"
  run judge root
  expect 0 "Nothing differs from the baseline"
  jq -e '.facts.device == "MT-MINE (the model)"' out/report.json
  has_fact kernel root/boot/vmlinuz-*
  has_fact "module ib_mthca" "$MODULES/updates/ib_mthca.ko.xz"
  has_fact "module ib_core" "$INSTALLED"/kernel/drivers/infiniband/core/ib_core.ko*
  has_fact "library libibverbs.so.1" "$LIBRARIES/libibverbs.so.1"
  jq -e '.facts | all(contains("/") | not)' out/report.json
}

@test "no copy of a module is passed over for a worse one" {
  make_root
  local folder
  for folder in extra updates; do
    head -c 20000 "$STACK/core/ib_umad.ko" >"$MODULES/$folder/ib_umad.ko"
    refuses "$folder/ib_umad.ko: it is not a kernel module" judge root
  done
  cp "$STACK/core/ib_cm.ko" "$MODULES/updates/ib_umad.ko"
  refuses "it is the module ib_cm, and not ib_umad" judge root
  patched core/ib_umad.ko "s/vermagic=./vermagic=0/" >"$MODULES/updates/ib_umad.ko"
  refuses "ib_umad was built for 0${RELEASE:1}, and the kernel is $RELEASE" judge root
  gzip <"$STACK/core/ib_umad.ko" >"$MODULES/updates/ib_umad.ko.gz"
  refuses "ib_umad.ko.gz differ" judge root
  rm "$MODULES/updates/ib_umad.ko"
  cp "$STACK/core/ib_cm.ko" "$MODULES/extra/ib_umad.ko"
  echo "extra/ib_umad.ko:" >"$MODULES/modules.dep"
  refuses "ib_umad.ko.gz differ" judge root
  rm "$MODULES/modules.builtin"
  cat "$INSTALLED/modules.builtin" - <<<kernel/ib_umad.ko >"$MODULES/modules.builtin"
  refuses "since ib_umad is built into the kernel" judge root
}

@test "in a build tree, the build's own list says which copy is the module" {
  make_build_tree
  mkdir tree/debian
  patched core/ib_umad.ko s/umad%d/xmad%d/ >tree/debian/ib_umad.ko
  # The kernel is read first, so this shows that it was accepted.
  refuses "cannot read absent" judge tree --rdma-core absent
  echo debian/ib_umad.o >>tree/modules.order
  refuses "ib_umad.ko differ" judge tree
  rm tree/modules.order
  refuses "ib_umad.ko differ" judge tree
}

# make_package FILE PATH...: a package with these parts of the root.
make_package() {
  mkdir -p staged/DEBIAN "${1%/*}"
  printf '%s\n' 'Package: kernel' 'Version: 1' 'Architecture: all' 'Maintainer: -' 'Description: -' >staged/DEBIAN/control
  (cd root && cp -rL --parents "${@:2}" ../staged)
  dpkg-deb --build -Zzstd -z1 staged "$1" >/dev/null
  rm -r staged
}

@test "a folder of packages is read as the root that they make" {
  make_root
  mv "root/boot/vmlinuz-$RELEASE" "$MODULES/vmlinuz"
  local modules=${MODULES#root/}
  make_package packages/binary.deb "$modules/vmlinuz"
  refuses "is neither built in nor a module" judge packages
  make_package packages/modules.deb "$modules"/{modules.builtin,kernel/{crypto,lib,fs,net/{9p,ipv4,ipv6}}} \
    "$modules"/kernel/drivers/{infiniband,virtio}
  refuses "cannot read absent" judge packages --rdma-core absent
  cp packages/binary.deb packages/other.deb
  refuses "other.deb: " judge packages
  truncate -s 100000 packages/binary.deb
  refuses "binary.deb: " judge packages
}

@test "--bisect skips a commit that cannot be built or booted, and ends on wrong usage" {
  make_root
  run judge root --bisect 'exit 3'
  expect 125 "the build exited with status 3"
  run judge root --bisect 'rm root/boot/*'
  expect 125 "it has neither"
  run judge root --bisect true --no-such-option
  expect 128 no-such-option
}

@test "a QEMU that lacks a device is refused, with the remedy" {
  mkdir bin
  # shellcheck disable=SC2016  # The script expands it.
  fake_sm bin/qemu-system-x86_64 "$(command -v qemu-system-x86_64)"' "$@" | grep -v pci-proxy'
  PATH=$PWD/bin:$PATH refuses "lacks x-pci-proxy-dev. Put a QEMU of 7.2 or later" judge
}

@test "--module refuses what cannot take a module's place" {
  make_root
  echo text >text.ko
  cp "$STACK/core/ib_umad.ko" mine.ko
  refuses "absent.ko: No such file" judge root --module absent.ko
  refuses "root: it is not a file" judge root --module root
  refuses "text.ko: it is not a kernel module" judge root --module text.ko
  refuses "mine.ko: ib_umad is given twice" judge root --module "$STACK/core/ib_umad.ko" --module mine.ko
  refuses "mlx5_ib would never be loaded" judge root --module "$STACK/hw/mlx5/mlx5_ib.ko"
  rm "$MODULES/modules.builtin"
  cat "$INSTALLED/modules.builtin" - <<<kernel/ib_umad.ko >"$MODULES/modules.builtin"
  refuses "ib_umad is built into the kernel" judge root --module mine.ko
}

@test "a broken module turns the gate red, whatever its file is called" {
  patched core/ib_umad.ko s/umad%d/xmad%d/ >"my build, 2.ko"
  run judge --module "my build, 2.ko"
  expect 1 mad.dispatch.get
  has_fact "module ib_umad" "my build, 2.ko"
}

@test "a module that does not load is not green, although no chosen test needs it" {
  patched ulp/ipoib/ib_ipoib.ko s/ib_register_client/ib_register_nobody/g >ib_ipoib.ko
  run judge --module ib_ipoib.ko
  expect 2 "a module does not load"
  expect 2 "ib_register_nobody"
}

@test "--rdma-core refuses a build that lacks a part" {
  make_root
  mkdir empty
  refuses "it has no lib/libibverbs.so.1" judge root --rdma-core empty
  make_prefix stage/usr
  make_prefix stage/opt/rdma
  refuses "both have libibverbs" judge root --rdma-core stage
  mkdir stage/build && touch stage/build/CMakeCache.txt
  refuses "stage/build: it has no lib/libibverbs.so.1" judge root --rdma-core stage
  mv stage/usr/lib/libibverbs/libmthca-rdmav*.so stage/usr/lib/libibverbs/libmthca-rdmav1.so
  refuses "which its libibverbs needs for mthca" judge root --rdma-core stage/usr
  : >stage/usr/lib/libibverbs.so.1
  refuses "it is not a libibverbs" judge root --rdma-core stage/usr
  rm stage/usr/lib/libibumad.so.3
  refuses "it has no libibumad.so.3" judge root --rdma-core stage/usr
}

@test "the system's provider does not stand in for one that cannot be loaded" {
  make_prefix prefix
  truncate -s 100 prefix/lib/libibverbs/libmthca-*
  run judge --rdma-core prefix
  expect 2 "the guest cannot load it"
}

@test "a provider that misbehaves fails its test, and the sound one beside it passes" {
  make_prefix "my stage, 2/usr/local"
  local provider=("my stage, 2"/usr/local/lib/libibverbs/libmthca-*)
  LC_ALL=C sed -i s/ibv_cmd_attach_mcast/ibv_cmd_detach_mcast/ "${provider[0]}"
  run gate --linux --rdma-core "my stage, 2" --filter verbs.multicast.attach_and_detach --filter verbs.cq.arming
  expect 1 "verbs.multicast.attach_and_detach"
  has_fact "library ${provider[0]##*/}" "${provider[0]}"
  run verdicts out
  expect 0 $'verbs.cq.arming pass\nverbs.cq.arming@rxe pass\nverbs.multicast.attach_and_detach fail'
}

@test "a command gets the build's tools and libraries, and none of the system's" {
  make_prefix prefix
  LC_ALL=C sed -i 's/node GUID/mine GUID/' prefix/bin/ibv_devices
  run ibconform run --linux --rdma-core prefix --exec '
    ibv_devices; env -i /usr/bin/ibv_devices | grep -c "mine GUID\|mthca0"; ! ibv_devinfo' </dev/null
  expect 0 "mine GUID"
  expect 0 $'\n2\n'
  expect 0 "ibv_devinfo: command not found"
}
