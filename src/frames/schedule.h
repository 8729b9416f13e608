// When a window's frames are due, and the time that its script is told.
#pragma once

#include <stdint.h>

#include "frames/screen.h"

typedef enum { SCHEDULE_STOPPED, SCHEDULE_BETWEEN_FRAMES, SCHEDULE_IN_FRAME } ScheduleState;

typedef struct {
  int64_t limit;         // of frames; -1 for none
  int frames_per_second; // of a fixed step, of the first frame, and of a window that is not on the display
  bool fixed_step;       // the script's time ignores the clock, so that a run repeats exactly
  bool paced;            // frames come no faster than the display shows them
} ScheduleDesc;

typedef struct {
  ScheduleDesc desc;
  ScheduleState state; // an error leaves it at SCHEDULE_IN_FRAME, which holds the frames until it is resumed
  int64_t frames;
  double time, step; // the script's, for the frame that has begun
  double began_at, due_at;
  bool is_filmed; // while it is, the step is fixed and the canvas keeps its size
} Schedule;

typedef struct {
  double per_second; // over the last half second or so; 0 until a frame has been timed
  double counted_from;
  int counted;
  bool is_settled; // half a second has been timed
} FrameRate;

Schedule schedule_start(ScheduleDesc desc);
// Infinite when no frame is to come; 0 or less when one is due.
double schedule_seconds_to_frame(const Schedule *schedule);
// Sets `time` and `step`, and lets the canvas follow the window's size.
bool schedule_begin_frame(Schedule *schedule, const Screen *screen, Canvas *canvas, bool hidpi);

// Starts to count afresh, from now.
FrameRate frame_rate_start(void);
// Counts a frame that has ended, and shows the rate in the window's title.
void frame_rate_count(FrameRate *rate, const Screen *screen);
