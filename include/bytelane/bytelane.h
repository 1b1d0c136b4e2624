/* The C API. The C++ headers beside this one describe the behaviour. */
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
/* What an open region reads and writes, as you count it. It gives the bandwidth. */
void bytelane_region_add_bytes(bytelane_region* region, uint64_t bytes);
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

typedef struct bytelane_session bytelane_session;

/* Zero and NULL are the defaults. */
typedef struct bytelane_session_options {
  const char* sources; /* "dram,nvlink" */
  const char* events;
  const char* const* metrics; /* ends with NULL */
  const char* gpus;           /* "0,2-3" */
  const char* recording;
  const char* label;
  double peak_bytes_per_second;
  double threshold;
  double interval_seconds;
  bool whole_machine;
  bool replace_recording;
} bytelane_session_options;

/* Here and below, a number that is not known is NaN, and a text that is absent is empty. */
typedef struct bytelane_value {
  const char* name;
  const char* unit;
  const char* method; /* "counted", "scaled" or "estimated" */
  const char* reason; /* why it is not measured, or partial */
  const char* fix;
  double value;
  double per_second;
  double running_fraction;
  bool measured; /* `value` is a number */
  bool partial;
} bytelane_value;

typedef struct bytelane_label {
  const char* key;
  const char* value;
} bytelane_label;

typedef struct bytelane_row {
  const char* source;
  const char* place;
  const char* scope; /* these two as in the JSON */
  const char* status;
  double limit_per_second;
  const bytelane_label* labels;
  size_t label_count;
  const bytelane_value* values;
  size_t value_count;
} bytelane_row;

typedef struct bytelane_finding {
  const char* code;
  const char* severity; /* "note", "warning" or "error" */
  const char* where;
  const char* evidence;
  const char* advice;
  double start_seconds;
  double duration_seconds;
} bytelane_finding;

/* With all that it points to, valid until its session gives another frame or is closed. */
typedef struct bytelane_frame {
  const char* label;
  double seconds;
  double end_seconds;
  const bytelane_row* rows;
  size_t row_count;
  const bytelane_finding* findings;
  size_t finding_count;
  bool is_summary;
  void* opaque;
} bytelane_frame;

/* `options` may be NULL. */
bytelane_status bytelane_session_open(bytelane_session** session,
                                      const bytelane_session_options* options);
bytelane_status bytelane_session_replay(bytelane_session** session, const char* path,
                                        const bytelane_session_options* options);
/* After a replay's last frame, `*frame` is NULL with BYTELANE_OK. */
bytelane_status bytelane_session_step(bytelane_session* session, const bytelane_frame** frame);
bytelane_status bytelane_session_summary(bytelane_session* session, const bytelane_frame** frame);
/* Frees the session in any case, and fails if part of its recording was lost. */
bytelane_status bytelane_session_close(bytelane_session* session);
/* `place` may be NULL. After a failure too, `*value` is not measured. It lasts as the frame does.
 */
bytelane_status bytelane_frame_find(const bytelane_frame* frame, const char* source,
                                    const char* name, const char* place, bytelane_value* value);
/* The caller frees `*text` with free(). */
bytelane_status bytelane_frame_text(const bytelane_frame* frame, bytelane_format format,
                                    char** text);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size) */
