# shellcheck shell=dash
# Runs in the guest. rig_test.cpp judges the captures.
set -e

capture doctor_before_module bytelane doctor --json
insmod /emulated_imc.ko
capture doctor bytelane doctor --json
capture list bytelane list --json unc_m_rd_cas_rank0.allbanks
capture plan bytelane stat --dry-run --json -e UNC_M_RD_CAS_RANK0.ALLBANKS
capture types grep . /sys/bus/event_source/devices/uncore_imc_*/type
capture perf_encoding perf stat -vv -a -e unc_m_rd_cas_rank0.allbanks true

capture channels bytelane mem --json --duration 2
for box in 0 1 4 5; do
  for direction in read:3 write:12; do
    name=uncore_imc_$box.${direction%:*}
    perf_events="${perf_events:+$perf_events,}uncore_imc_$box/event=4,umask=${direction#*:},name=$name/"
  done
done
capture perf_channels perf stat -a -x, --per-socket -e "$perf_events" sleep 2
capture channels_table bytelane mem -- sleep 0.5
# Long enough that a stall of the host in mid-rotation stays within the tolerance.
capture ranks bytelane mem --json --by rank -- sleep 5
capture two_ranks bytelane mem --json --by rank --rank 0,4 -- sleep 1
capture banks bytelane mem --json --by bank --rank 4 -- sleep 8
capture few_descriptors sh -c 'ulimit -Sn 32; bytelane mem --json --by rank -- sh -c "ulimit -n"'
capture too_few_descriptors sh -c 'ulimit -n 32; bytelane mem --json --by rank -- sleep 0.3'

capture mixed bytelane stat --json \
  -e task-clock,cycles,uncore_imc/cas_count_read/,UNC_M_RD_CAS_RANK0.ALLBANKS,uncore_imc_0/r304/:u \
  -- sleep 1
capture one_socket bytelane stat --json -C 1 -e uncore_imc/cas_count_read/ --duration 1
capture all_cpus bytelane stat --json -a -e cpu-clock,page-faults,task-clock -- workload touch 5000
capture large_group bytelane stat --json --duration 1 \
  -e '{uncore_imc_0/r10b0/,uncore_imc_0/r10b1/,uncore_imc_0/r10b4/,uncore_imc_0/r10b5/,uncore_imc_0/r10b8/}'
capture tracepoint bytelane stat --json -e sched:sched_process_exec -- sh -c '/bin/true; /bin/true; :'
capture selftest bytelane selftest --json

mkdir /sys/fs/cgroup/busy /sys/fs/cgroup/empty
capture dormant_cgroup bytelane stat --json -G busy -e page-faults -- true
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
in_cgroup='echo $$ >/sys/fs/cgroup/busy/cgroup.procs; exec workload touch 5000'
capture cgroup bytelane stat --json -G busy -e page-faults -- sh -c "$in_cgroup"
capture other_cgroup bytelane stat --json -G empty -e page-faults -- sh -c "$in_cgroup"

capture bandwidth bytelane bench bandwidth --json --kernel read --isa sse2 --threads 1 --size 2M
capture refresh bytelane bench refresh --json
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
echo 64M >/sys/fs/cgroup/busy/memory.max
capture over_cgroup_limit sh -c 'echo $$ >/sys/fs/cgroup/busy/cgroup.procs; bytelane bench --size 100M'
capture at_limit sh -c 'echo $$ >/sys/fs/cgroup/busy/cgroup.procs; bytelane stat --json workload touch 30000'
capture record_cgroup bytelane record --json -G busy -e page-faults -o /tmp/cgroup -- sh -c "$in_cgroup"

for mode in -A --per-core --per-die --per-socket --per-node --no-merge; do
  capture "ours$mode" bytelane stat -x, -a "$mode" -e cas_count_read sleep 0.3
  capture "perfs$mode" perf stat -x, -a "$mode" -e cas_count_read sleep 0.3
done
capture our_wildcard bytelane stat -x, -e 'sched:sched_process_e*' true
capture perfs_wildcard perf stat -x, -e 'sched:sched_process_e*' true

mkfifo /tmp/ready
sh -c 'echo $$ >/sys/fs/cgroup/empty/cgroup.procs; exec workload hot 10 small' >/tmp/ready &
{
  read -r _
  capture ps bytelane ps --json --working-set
  capture nobody_ps as_nobody bytelane ps --json
} </tmp/ready
kill $! || true

# Also the source of examples/emulated.bytelane.
script='{"machine": "h100_pcie",
  "traffic": [{"tx": 6e9, "rx": 6e9}, {"gpus": [0, 1], "from": 3, "until": 6, "tx": 14e9, "rx": 14e9}],
  "faults": [{"kind": "down", "gpus": [2, 3], "links": [5], "from": 5}]}'
capture record env LD_LIBRARY_PATH=/usr/bin FAKE_NVML="$script" bytelane record --json --peak 136.5 \
  --interval 0.5 --duration 8 --label 'Emulated memory controllers and GPUs: no real traffic' \
  -o /results/emulated.bytelane

perf_form() {
  name=$1
  shift
  perf stat -a -o "/results/perf_form_$name" "$@" \
    -e cpu-clock,duration_time,uncore_imc/cas_count_read/,uncore_imc/cas_count_write/ sleep 1
}
for form in plain: 'csv:-x,' json:-j; do
  # shellcheck disable=SC2086 # plain has no option
  {
    perf_form "${form%:*}" ${form#*:}
    perf_form "${form%:*}_intervals" ${form#*:} -I 400
    perf_form "${form%:*}_cpus" ${form#*:} -A
    perf_form "${form%:*}_sockets" ${form#*:} -I 400 --per-socket
  }
done
perf_form channels -x ';' --per-socket --no-merge
perf_form unmerged --no-merge

# bytelane knows a CPU by /proc/cpuinfo alone, so one boot can play several.
play() {
  rmmod emulated_imc
  insmod /emulated_imc.ko chip="$1"
  printf 'processor: 0\nvendor_id: %s\ncpu family: %s\nmodel: %s\n' "$2" "$3" "$4" >/tmp/cpuinfo
  mount --bind /tmp/cpuinfo /proc/cpuinfo
}
play granite_rapids GenuineIntel 6 173
capture granite_rapids bytelane mem --json --duration 1
umount /proc/cpuinfo
play zen_4 AuthenticAMD 25 17
capture zen_4 bytelane mem --json --rows --duration 1
umount /proc/cpuinfo
play skylake_upi GenuineIntel 6 85
capture upi bytelane links --json --kind socket --duration 2
for box in 0 1; do
  for direction in tx:2 rx:3; do
    upi_events="${upi_events:+$upi_events,}uncore_upi_$box/event=${direction#*:},umask=15,name=link.$box.${direction%:*}/"
  done
done
capture perf_upi perf stat -a -x, --per-socket -e "$upi_events" sleep 2
umount /proc/cpuinfo
play skylake_iio GenuineIntel 6 85
capture iio bytelane links --json --kind pcie -- sleep 3
for direction in tx:1 rx:4; do
  iio_events="${iio_events:+$iio_events,}uncore_iio_2/event=0x83,umask=${direction#*:},ch_mask=15,fc_mask=7,name=link.2.${direction%:*}/"
done
capture perf_iio perf stat -a -x, --per-socket -e "$iio_events" sleep 2
capture pci_doctor bytelane doctor --json --bundle /tmp/bundle.tar
mkdir /tmp/bundle && tar -xf /tmp/bundle.tar -C /tmp/bundle
capture pci_bundle bytelane links --json --dry-run --kind pcie --sysroot /tmp/bundle
capture pci_plan bytelane links --json --dry-run --kind pcie
umount /proc/cpuinfo
rmmod emulated_imc
insmod /emulated_imc.ko

for level in 3 2 0; do
  set_kernel perf_event_paranoid $level
  capture nobody_doctor_$level as_nobody bytelane doctor --json
  capture nobody_mem_$level as_nobody bytelane mem --json --duration 0.2
  capture nobody_stat_$level as_nobody bytelane stat --json -e task-clock,faults,cs -- true
done
cp /usr/bin/workload /tmp/privileged
chmod 4755 /tmp/privileged
capture nobody_setuid as_nobody bytelane stat --json -e faults -- /tmp/privileged touch 20000
capture nobody_other_process as_nobody bytelane stat --json -p 1 -e faults --duration 0.1

# Last, because it takes perf_event out of the unified hierarchy, as cgroup v1 systems have it.
mkdir /tmp/perf_event
mount -t cgroup -o perf_event none /tmp/perf_event
mkdir /tmp/perf_event/busy
capture at_limit_apart bytelane stat --json -G busy -- sh -c \
  'echo $$ | tee /tmp/perf_event/busy/cgroup.procs >/sys/fs/cgroup/busy/cgroup.procs; exec workload touch 30000'
