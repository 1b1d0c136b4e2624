#include <bytelane/bytelane.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  bytelane_profile* profile;
  if (bytelane_profile_open(&profile, "task-clock,page-faults") != BYTELANE_OK) {
    fprintf(stderr, "%s\n%s\n", bytelane_error_cause(), bytelane_error_fix());
    return 1;
  }

  static volatile char pages[100][4096];
  bytelane_region region;
  bytelane_region_begin(&region, profile, "touch");
  for (int page = 0; page < 100; ++page) pages[page][0] = 1;
  bytelane_region_end(&region, sizeof pages / sizeof pages[0]);

  char* report;
  if (bytelane_profile_report(profile, BYTELANE_JSON, &report) == BYTELANE_OK)
    fputs(report, stdout);
  free(report);
  bytelane_profile_close(profile);
}
