// What a window shows, as files: one PNG, numbered PNGs, or a film made by ffmpeg. A window has no transparency, so
// these have none.
#pragma once

#include "device/canvas.h"

enum { VIDEO_FRAMES_PER_SECOND = 60 };

bool video_save_still(const char *path, Canvas *canvas);

typedef struct Video Video;

// Fails unless the name is that of a film, or of a PNG with one %d or %04d for the frame's number.
bool video_check_name(const char *path);
// Nothing is written before the first frame.
Video *video_open(const char *path);
bool video_add(Video *video, Canvas *canvas);
int video_frame_count(const Video *video);
// Completes the file, and frees the video whatever the result. Takes NULL too. A film that is open at exit is completed
// then.
bool video_close(Video *video);
