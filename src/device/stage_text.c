#include "device/stage_text.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum { ERRORS_SHOWN = 3 };

// Mesa writes "0:101(7): error: ...", NVIDIA "0(120) : error C7011: ..." and others "ERROR: 0:101: ...".
// Returns the line's number, or 0, and moves `entry` on to the message.
static long parse_log_entry(const char **entry) {
  const char *at = *entry + (strncmp(*entry, "ERROR: ", 7) == 0 ? 7 : 0);
  if (!isdigit((unsigned char)at[0]) || (at[1] != ':' && at[1] != '(')) return 0;
  char *rest;
  long line = strtol(at + 2, &rest, 10);
  const char *message = strstr(rest, ": ");
  if (message) *entry = message + 2;
  return line;
}

static const LineOrigin *origin_of(const StageText *stage, long line) {
  for (int i = 0; i < COUNT_OF(stage->parts); i++) {
    const Source *source = stage->parts[i].source;
    long within = line - stage->parts[i].first_line;
    if (source && within >= 0 && within < source->origin_count && source->origins[within].where) {
      return &source->origins[within];
    }
  }
  return NULL;
}

static void describe_entry(Text *report, const StageText *stage, const char *entry, const char *label) {
  long line = parse_log_entry(&entry);
  const LineOrigin *origin = origin_of(stage, line);
  const char *quote = origin ? origin->quote : stage->text.data;
  for (long skipped = 1; !origin && quote && skipped < line; skipped++) {
    quote = strchr(quote, '\n');
    if (quote) quote++;
  }
  text_printf(report, "%s%s: GLSL %s", report->length ? "\n" : "", origin ? origin->where : label, entry);
  if (!quote || line == 0) return;
  quote += strspn(quote, " \t");
  text_printf(report, "\n    %.*s", (int)strcspn(quote, "\r\n"), quote);
}

void stages_report_log(const StageText *stages, int stage_count, char *log, const char *label) {
  const StageText *stage = stages;
  Text report = {0};
  int shown = 0;
  char *rest;
  for (char *entry = strtok_r(log, "\n", &rest); entry && shown < ERRORS_SHOWN; entry = strtok_r(NULL, "\n", &rest)) {
    const char *message = entry;
    parse_log_entry(&message);
    // NVIDIA finds some errors only when it links, and lists them under underlined headings.
    if (strcmp(entry, "Fragment info") == 0) stage = &stages[stage_count - 1];
    bool is_heading = *entry == '-' || strcmp(entry + strcspn(entry, " "), " info") == 0;
    if (is_heading || strncasecmp(message, "warning", 7) == 0) continue;
    describe_entry(&report, stage, entry, label);
    shown++;
  }
  if (shown == 0) text_printf(&report, "%s: the driver refused the shader and gave no reason", label);
  if (text_string(&report)) error_set("%s", text_string(&report));
  text_free(&report);
}
