#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: sets up the system, runs /guest.sh and sends /results to boot.sh.
/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin

mkdir -p /proc /sys /dev /etc
mkdir -m 1777 /tmp /results
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tracefs tracefs /sys/kernel/tracing
printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >/etc/passwd
printf '%s\n' root:x:0: nogroup:x:65534: >/etc/group

as_nobody() { su nobody -c "$*"; }
set_kernel() { echo "$2" >"/proc/sys/kernel/$1"; }

# Usage: capture NAME COMMAND...
# Always succeeds, since the command's status is a result. The subshell keeps variables private.
capture() (
  set +e
  result=/results/$1
  shift
  echo "rig: capture ${result##*/}" >/dev/console # Shows where a hung guest stopped.
  ("$@") >"$result.out" 2>"$result.err"
  echo $? >"$result.status"
)

# A subshell, so that `exit` in the script does not end init.
# shellcheck source=/dev/null
(. /guest.sh) </dev/null
status=$?

if [ "$(uname -m)" = x86_64 ]; then
  # The second serial port carries nothing else. Closing it waits until all is sent.
  stty -F /dev/ttyS1 raw -echo 115200
  tar -cz -C /results . >/dev/ttyS1
else
  dmesg -n 1 # The ARM boards have one port, which the kernel must now keep off.
  tar -cz -C /results . | base64 | sed 's/^/rig: results /'
fi
echo "rig: guest script exited with $status"
stty -F /dev/console onlcr # Waits until the console has sent that line.
reboot -f
