// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Opens the PMU of every ARMv7 CPU to user space and starts its cycle counter. Every local user can
// then read and reprogram the PMU. There is no device table, so nothing loads this by itself.
#include <asm/barrier.h>
#include <asm/cputype.h>
#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <linux/cpuhotplug.h>
#include <linux/elf.h>
#include <linux/irqflags.h>
#include <linux/module.h>
#include <linux/percpu.h>

#ifndef CONFIG_ARM
#error "This is for 32-bit ARM. On arm64, use sysctl kernel.perf_user_access=1 instead."
#endif

#define PMCR "c9, c12, 0"
#define PMCNTENSET "c9, c12, 1"
#define PMCNTENCLR "c9, c12, 2"
#define PMSELR "c9, c12, 5"
#define PMCCNTR "c9, c13, 0"
#define PMXEVTYPER "c9, c13, 1"
#define PMUSERENR "c9, c14, 0"
#define PMINTENSET "c9, c14, 1"

#define PMCR_ENABLE BIT(0)
#define PMCR_DIVIDE_BY_64 BIT(3)
#define PMUSERENR_ENABLE BIT(0)
#define CYCLE_COUNTER BIT(31)
#define SELECT_CYCLE_COUNTER 31
#define NO_PMU 0xf

#define read_pmu(name)                                    \
  ({                                                      \
    u32 value_;                                           \
    asm volatile("mrc p15, 0, %0, " name : "=r"(value_)); \
    value_;                                               \
  })
#define write_pmu(name, value)                                   \
  do {                                                           \
    asm volatile("mcr p15, 0, %0, " name : : "r"((u32)(value))); \
    isb();                                                       \
  } while (0)

static bool divide_by_64;
module_param(divide_by_64, bool, 0444);
MODULE_PARM_DESC(divide_by_64, "Count every 64th cycle, so that the counter wraps 64 times later");

struct cpu_state {
  bool is_open;
  u32 found_user_access;
  u32 found_control;
  u32 found_counters;
  u32 found_filter;
  u32 cycles_before_idle;
};

static DEFINE_PER_CPU(struct cpu_state, cpu_states);
static int hotplug_state;

// perf turns on the overflow interrupt of each counter that it uses, and we never do.
static u32 counters_held_by_perf(void) { return read_pmu(PMINTENSET) & read_pmu(PMCNTENSET); }

// From ID_DFR0. Early ARMv7 cores have version 1 but report 0.
static u32 pmu_version(void) { return read_cpuid_ext(CPUID_EXT_DFR0) >> 24 & 0xf; }

// Sets the filter of CPU modes that the cycle counter ignores, and returns the previous one. perf
// leaves the filter of its last event behind. Version 1 of the PMU has no filter.
static u32 swap_filter(u32 filter) {
  u32 selected, before;

  if (pmu_version() < 2 || (counters_held_by_perf() & CYCLE_COUNTER)) return 0;
  selected = read_pmu(PMSELR);
  write_pmu(PMSELR, SELECT_CYCLE_COUNTER);
  before = read_pmu(PMXEVTYPER);
  write_pmu(PMXEVTYPER, filter);
  write_pmu(PMSELR, selected);
  return before;
}

static void start_counting(void) {
  u32 control = read_pmu(PMCR) | PMCR_ENABLE;

  if (!(counters_held_by_perf() & CYCLE_COUNTER)) {
    control = (control & ~PMCR_DIVIDE_BY_64) | (divide_by_64 ? PMCR_DIVIDE_BY_64 : 0);
  }
  write_pmu(PMCR, control);
  write_pmu(PMCNTENSET, CYCLE_COUNTER);
  write_pmu(PMUSERENR, PMUSERENR_ENABLE);
}

// Runs on the CPU itself: at load, and whenever it comes online, after the PMU driver's reset.
static int open_cpu(unsigned int cpu) {
  struct cpu_state* state = per_cpu_ptr(&cpu_states, cpu);
  unsigned long flags;
  u32 held;

  local_irq_save(flags);
  // What perf has turned on is perf's to turn off, and must not come back at unload.
  held = counters_held_by_perf();
  state->found_user_access = read_pmu(PMUSERENR);
  state->found_control = read_pmu(PMCR) & ~(held ? PMCR_ENABLE : 0);
  state->found_counters = read_pmu(PMCNTENSET) & ~held;
  state->found_filter = swap_filter(0);
  state->is_open = true;
  start_counting();
  local_irq_restore(flags);
  return 0;
}

// Runs on the CPU itself: at unload, and before it goes offline.
static int close_cpu(unsigned int cpu) {
  struct cpu_state* state = per_cpu_ptr(&cpu_states, cpu);
  unsigned long flags;
  u32 held, ours;

  local_irq_save(flags);
  held = counters_held_by_perf();
  ours = PMCR_DIVIDE_BY_64 | (held ? 0 : PMCR_ENABLE);
  state->is_open = false;
  write_pmu(PMUSERENR, state->found_user_access);
  swap_filter(state->found_filter);
  write_pmu(PMCNTENCLR, CYCLE_COUNTER & ~(state->found_counters | held));
  write_pmu(PMCR, (read_pmu(PMCR) & ~ours) | (state->found_control & ours));
  local_irq_restore(flags);
  return 0;
}

// Deep idle powers the PMU down, and the PMU driver zeroes it on waking. The count is carried over,
// or an interval with a sleep in it would come out wrong.
static int on_power_change(struct notifier_block* block, unsigned long change, void* unused) {
  struct cpu_state* state = this_cpu_ptr(&cpu_states);

  if (!state->is_open) return NOTIFY_DONE;
  if (change == CPU_PM_ENTER) {
    state->cycles_before_idle = read_pmu(PMCCNTR);
  } else if (change == CPU_PM_EXIT) {
    if (!(counters_held_by_perf() & CYCLE_COUNTER)) write_pmu(PMCCNTR, state->cycles_before_idle);
    swap_filter(0);
    start_counting();
  }
  return NOTIFY_OK;
}

// The lowest priority runs last, after the PMU driver's reset.
static struct notifier_block power_notifier = {.notifier_call = on_power_change,
                                               .priority = INT_MIN};

static int __init bytelane_pmu_init(void) {
  int error;

  // elf_platform is "v7l" or the like.
  if (elf_platform[1] < '7' || pmu_version() == NO_PMU) {
    pr_err("bytelane_pmu: this CPU has no ARMv7 PMU\n");
    return -ENODEV;
  }
  error = cpu_pm_register_notifier(&power_notifier);
  if (error) return error;
  hotplug_state =
      cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "bytelane_pmu:online", open_cpu, close_cpu);
  if (hotplug_state < 0) {
    cpu_pm_unregister_notifier(&power_notifier);
    return hotplug_state;
  }
  pr_notice("bytelane_pmu: the PMU is open to every local user\n");
  return 0;
}

static void __exit bytelane_pmu_exit(void) {
  cpuhp_remove_state(hotplug_state);
  cpu_pm_unregister_notifier(&power_notifier);
}

module_init(bytelane_pmu_init);
module_exit(bytelane_pmu_exit);
MODULE_DESCRIPTION("User-space access to the ARMv7 cycle counter");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION("1.0");
