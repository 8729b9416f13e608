#include "frames/schedule.h"

#include <math.h>

#include "base/clock.h"

static const double longest_step = 0.25; // a pause must not throw a simulation
static const double rate_seconds = 0.5;

Schedule schedule_start(ScheduleDesc desc) { return (Schedule){.desc = desc, .state = SCHEDULE_BETWEEN_FRAMES}; }

double schedule_seconds_to_frame(const Schedule *schedule) {
  return schedule->state == SCHEDULE_BETWEEN_FRAMES ? schedule->due_at - clock_seconds() : INFINITY;
}

bool schedule_begin_frame(Schedule *schedule, const Screen *screen, Canvas *canvas, bool hidpi) {
  const ScheduleDesc *desc = &schedule->desc;
  double now = clock_seconds(), fixed_step = 1.0 / desc->frames_per_second;
  bool is_fixed = desc->fixed_step || schedule->frames == 0;
  schedule->step = is_fixed || schedule->is_filmed ? fixed_step : fmin(now - schedule->began_at, longest_step);
  schedule->time = is_fixed ? (double)schedule->frames / desc->frames_per_second : schedule->time + schedule->step;
  schedule->began_at = now;
  // Where vsync does not hold frames back, as on a virtual display, this does.
  double period = screen->window ? window_state(screen->window).refresh_seconds : fixed_step;
  if (desc->paced) schedule->due_at = fmax(schedule->due_at + period, now);
  schedule->state = SCHEDULE_IN_FRAME;
  // Runs with a fixed step repeat exactly, whatever the desktop does to the window. The first frame has the size that
  // was asked for, and shows whether the script depends on it.
  if (desc->fixed_step || schedule->is_filmed) return true;
  return (schedule->frames == 0 && !hidpi) || screen_fit_canvas(screen, canvas, hidpi);
}

FrameRate frame_rate_start(void) { return (FrameRate){.counted_from = clock_seconds()}; }

void frame_rate_count(FrameRate *rate, const Screen *screen) {
  double span = clock_seconds() - rate->counted_from;
  rate->counted++;
  if (span > 0 && (span >= rate_seconds || !rate->is_settled)) rate->per_second = rate->counted / span;
  if (span < rate_seconds) return;
  if (screen->window) window_set_frame_rate(screen->window, rate->per_second);
  *rate = (FrameRate){rate->per_second, rate->counted_from + span, .is_settled = true};
}
