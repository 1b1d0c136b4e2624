/* The C API. counters.hpp, regions.hpp and cycles.hpp describe the behaviour. */
#pragma once

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bytelane_status {
  BYTELANE_OK = 0,
  BYTELANE_FAILED = 1,
  BYTELANE_BAD_INPUT = 2,
  BYTELANE_UNAVAILABLE = 3,
  BYTELANE_REFUSED = 4 /* a cycle interval that might be wrong */
} bytelane_status;

/* The calling thread's last failure, valid until its next. The fix may be empty. */
const char* bytelane_error_cause(void);
const char* bytelane_error_fix(void);

typedef struct bytelane_counters bytelane_counters;
typedef enum bytelane_threads { BYTELANE_CALLING_THREAD, BYTELANE_ALL_THREADS } bytelane_threads;

typedef struct bytelane_count {
  const char* name;
  const char* unit;
  const char* scope;  /* "thread", "process" or "sockets" */
  const char* mode;   /* "all", "user" or "kernel" */
  const char* reason; /* why it is not measured, or partial; else empty */
  const char* fix;
  double value;            /* NaN unless `measured` */
  double running_fraction; /* NaN where unknown */
  bool measured;
  bool scaled;
  bool partial;
} bytelane_count;

bytelane_status bytelane_counters_open(bytelane_counters** counters, const char* events,
                                       bytelane_threads threads);
bytelane_status bytelane_counters_start(bytelane_counters* counters);
bytelane_status bytelane_counters_stop(bytelane_counters* counters);
bytelane_status bytelane_counters_reset(bytelane_counters* counters);
/* The array and its strings are valid until the next read or the close. */
bytelane_status bytelane_counters_read(bytelane_counters* counters, const bytelane_count** counts,
                                       size_t* length);
/* "system_call", "mapped_page" or "mixed". */
const char* bytelane_counters_read_path(const bytelane_counters* counters);
void bytelane_counters_close(bytelane_counters* counters);

typedef struct bytelane_profile bytelane_profile;
typedef enum bytelane_format { BYTELANE_TABLE, BYTELANE_JSON } bytelane_format;
/* Lives on the caller's stack from begin to end. */
typedef struct bytelane_region {
  uint64_t opaque[4];
  bool is_open;
} bytelane_region;

/* NULL `events` are the default ones. */
bytelane_status bytelane_profile_open(bytelane_profile** profile, const char* events);
bytelane_status bytelane_region_begin(bytelane_region* region, bytelane_profile* profile,
                                      const char* name);
/* Does nothing to a region whose begin failed, or that has ended. */
void bytelane_region_end(bytelane_region* region, uint64_t items);
/* The caller frees `*text` with free(). */
bytelane_status bytelane_profile_report(const bytelane_profile* profile, bytelane_format format,
                                        char** text);
void bytelane_profile_close(bytelane_profile* profile);

typedef struct bytelane_cycles bytelane_cycles;
typedef enum bytelane_cycle_mode {
  BYTELANE_CYCLES_AUTOMATIC,
  BYTELANE_CYCLES_DIRECT,
  BYTELANE_CYCLES_TIMER
} bytelane_cycle_mode;
typedef struct bytelane_stamp {
  uint64_t opaque[4];
} bytelane_stamp;

bytelane_status bytelane_cycles_open(bytelane_cycles** cycles, bytelane_cycle_mode mode);
bytelane_stamp bytelane_cycles_start(const bytelane_cycles* cycles);
/* Sets `*count` only with BYTELANE_OK. */
bytelane_status bytelane_cycles_stop(const bytelane_cycles* cycles, const bytelane_stamp* start,
                                     uint64_t* count);
const char* bytelane_cycles_source(const bytelane_cycles* cycles);
/* "core_cycles", "timer_ticks" or "nanoseconds". */
const char* bytelane_cycles_unit(const bytelane_cycles* cycles);
void bytelane_cycles_close(bytelane_cycles* cycles);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size) */
