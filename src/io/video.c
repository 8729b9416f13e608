#include "io/video.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/image.h"
#include "io/output.h"

typedef struct {
  const char *extension, *rate, *filters;
} FilmFormat;

// Players want even sides and subsampled colour, and guess its encoding from the film's size unless they are told.
#define FOR_PLAYERS                                                                                                    \
  "vflip,pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,"                      \
  "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv"
static const FilmFormat film_formats[] = {
    {".mp4", "60", FOR_PLAYERS},
    {".mkv", "60", FOR_PLAYERS},
    {".mov", "60", FOR_PLAYERS},
    {".webm", "60", FOR_PLAYERS},
    // A GIF's frames last whole hundredths of a second. One palette for all would hold the whole film in memory.
    {".gif", "50", "vflip,split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"},
};

struct Video {
  char *path;
  const FilmFormat *film; // NULL for PNGs
  int frames, width, height;
  pid_t encoder; // 0 when none runs
  int feed;
  LIST_ENTRY(Video) link;
};

static LIST_HEAD(, Video) open_videos;

// RGBA rows from the bottom up, for the caller to free.
static uint8_t *read_opaque(Canvas *canvas) {
  Buffer *pixels = buffer_create(TYPE_UINT, shape_grid(canvas->height, canvas->width));
  const void *seen = pixels && canvas_copy_pixels(canvas, pixels) ? buffer_read(pixels) : NULL;
  uint8_t *rgba = seen ? memory_duplicate(seen, buffer_bytes(pixels)) : NULL;
  for (size_t i = 3, end = rgba ? buffer_bytes(pixels) : 0; i < end; i += 4) rgba[i] = UINT8_MAX;
  buffer_release(pixels);
  return rgba;
}

bool video_save_still(const char *path, Canvas *canvas) {
  uint8_t *rgba = read_opaque(canvas);
  bool ok = rgba && image_save_rgba(path, rgba, canvas->width, canvas->height, true);
  free(rgba);
  return ok;
}

static const FilmFormat *film_format(const char *path) {
  for (int i = 0; i < COUNT_OF(film_formats); i++) {
    if (path_has_extension(path, film_formats[i].extension)) return &film_formats[i];
  }
  return NULL;
}

// The last %d or %04d in the file's own name; any other % is part of the name.
static const char *find_number(const char *path) {
  const char *found = NULL, *slash = strrchr(path, '/');
  for (const char *c = strchr(slash ? slash : path, '%'); c; c = strchr(c + 1, '%')) {
    size_t digits = strspn(c + 1, "0123456789");
    if (digits <= 2 && c[1 + digits] == 'd') found = c;
  }
  return found;
}

bool video_check_name(const char *path) {
  return film_format(path) || (path_has_extension(path, ".png") && find_number(path)) ||
         fail("cannot record to '%s': name numbered pictures, as in frame%%04d.png, or a film that ends in .mp4, .gif, "
              ".mkv, .mov or .webm",
              path);
}

Video *video_open(const char *path) {
  Video *video = video_check_name(path) ? memory_zeroed(sizeof *video) : NULL;
  if (!video) return NULL;
  video->path = memory_duplicate_string(path);
  video->film = film_format(path);
  if (!video->path) {
    free(video);
    return NULL;
  }
  LIST_INSERT_HEAD(&open_videos, video, link);
  return video;
}

int video_frame_count(const Video *video) { return video->frames; }

static bool add_picture(const Video *video, Canvas *canvas) {
  const char *number = find_number(video->path);
  char *letter;
  int digits = (int)strtol(number + 1, &letter, 10);
  Text name = {0};
  text_printf(&name, "%.*s%0*d%s", (int)(number - video->path), video->path, digits, video->frames + 1, letter + 1);
  bool ok = text_string(&name) && video_save_still(text_string(&name), canvas);
  text_free(&name);
  return ok;
}

// Returns an errno.
static int spawn_encoder(Video *video, const char *const *arguments) {
  int ends[2]; // a socket, because writing to a dead pipe would end this process
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID); // Ctrl-C must not cut the film short
  pid_t encoder = 0;
  int problem = posix_spawnp(&encoder, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (problem) close(ends[0]);
  video->encoder = problem ? 0 : encoder;
  video->feed = ends[0];
  return problem;
}

static bool start_encoder(Video *video, const Canvas *canvas) {
  video->width = canvas->width;
  video->height = canvas->height;
  char size[32], target[PATH_MAX + 8];
  snprintf(size, sizeof size, "%dx%d", video->width, video->height);
  // With this prefix no name is taken for an option or a protocol.
  if (snprintf(target, sizeof target, "file:%s", video->path) >= (int)sizeof target)
    return fail("the name is too long");
  // clang-format off
  const char *arguments[] = {
      "ffmpeg", "-loglevel", "error", "-y",
      "-f", "rawvideo", "-pixel_format", "rgba", "-video_size", size, "-framerate", video->film->rate, "-i", "-",
      "-vf", video->film->filters, target, NULL};
  // clang-format on
  int problem = spawn_encoder(video, arguments);
  if (problem == ENOENT) {
    return fail("ffmpeg is not installed (Debian and Ubuntu: apt install ffmpeg); numbered pictures, as in "
                "frame%%04d.png, do without it");
  }
  return !problem || fail("cannot run ffmpeg: %s", strerror(problem));
}

static bool stop_encoder(Video *video) {
  close(video->feed);
  int status = 0;
  while (waitpid(video->encoder, &status, 0) < 0 && errno == EINTR) continue;
  video->encoder = 0;
  if (WIFSIGNALED(status)) return fail("ffmpeg was ended by a signal (%s)", strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 || fail("ffmpeg failed with status %d", WEXITSTATUS(status));
}

static bool feed_encoder(Video *video, const uint8_t *rgba) {
  size_t bytes = (size_t)4 * video->width * video->height;
  for (size_t done = 0; done < bytes;) {
    ssize_t sent = send(video->feed, rgba + done, bytes - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return stop_encoder(video) && fail("ffmpeg stopped reading frames");
    if (sent > 0) done += (size_t)sent;
  }
  return true;
}

static bool fail_to_record(const Video *video) {
  return fail("cannot record to '%s': %s", video->path, error_message());
}

static bool ready_encoder(Video *video, const Canvas *canvas) {
  if (video->frames == 0 && !video->encoder) return start_encoder(video, canvas);
  if (!video->encoder) return fail("ffmpeg has stopped");
  return (canvas->width == video->width && canvas->height == video->height) ||
         fail("the film is %d by %d pixels, and this window is %d by %d", video->width, video->height, canvas->width,
              canvas->height);
}

static bool add_to_film(Video *video, Canvas *canvas) {
  uint8_t *rgba = read_opaque(canvas);
  bool ok = rgba && ((ready_encoder(video, canvas) && feed_encoder(video, rgba)) || fail_to_record(video));
  free(rgba);
  return ok;
}

bool video_add(Video *video, Canvas *canvas) {
  bool ok = video->film ? add_to_film(video, canvas) : add_picture(video, canvas);
  video->frames += ok;
  return ok;
}

bool video_close(Video *video) {
  if (!video) return true;
  bool ok = !video->encoder || stop_encoder(video) || fail_to_record(video);
  LIST_REMOVE(video, link);
  free(video->path);
  free(video);
  return ok;
}

// Whoever waits for this process must find its films whole, also after os.exit.
__attribute__((destructor)) static void complete_open_videos(void) {
  Video *video;
  LIST_FOREACH(video, &open_videos, link) {
    if (video->encoder && !stop_encoder(video))
      fprintf(stderr, "gpuhost: cannot record to '%s': %s\n", video->path, error_message());
  }
}
