#include "bind/window_files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bind/canvas.h"
#include "bind/window_frames.h"
#include "io/video.h"

typedef struct {
  const Class *class;
  Video *video;
} VideoBox;

static const Class video_class = {"recording"};

// native.saveStill(canvas, path)
static int native_save_still(lua_State *L) {
  bind_ensure(L, video_save_still(luaL_checkstring(L, 2), bind_check_canvas(L, 1)));
  return 0;
}

// native.claimFile(path): makes an empty file, or returns false if the name is taken.
static int native_claim_file(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0 && errno != EEXIST) bind_error(L, "cannot write '%s': %s", path, strerror(errno));
  if (file >= 0) close(file);
  lua_pushboolean(L, file >= 0);
  return 1;
}

// Says now what would otherwise come out after a long run.
static void check_writable(lua_State *L, const char *path) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s", path);
  struct stat status;
  bool exists = stat(path, &status) == 0;
  int problem = exists ? (S_ISDIR(status.st_mode) ? EISDIR : 0) : (errno == ENOENT ? 0 : errno);
  if (!problem && access(exists ? path : dirname(folder), W_OK) != 0) problem = errno;
  if (problem) bind_error(L, "cannot write '%s': %s", path, strerror(problem));
}

static int native_check_writable(lua_State *L) {
  check_writable(L, luaL_checkstring(L, 1));
  return 0;
}

// window:record([path])
static int record(lua_State *L) {
  WindowBox *self = class_check(L, 1, &window_class);
  const char *path = lua_isnoneornil(L, 2) ? NULL : bind_check_string(L, 2, "the film's name");
  if (path) {
    if (self->closed) bind_error(L, "the window is closed");
    bind_ensure(L, video_check_name(path));
    check_writable(L, path);
  }
  lua_pushinteger(L, self->film ? video_frame_count(self->film) : 0);
  bind_ensure(L, window_end_film(L, 1));
  if (!path) return 1;
  if (!self->screen.window && self->schedule.state == SCHEDULE_STOPPED) window_enlist(L, 1);
  self->film = video_open(path);
  bind_ensure(L, self->film);
  return 0;
}

// native.recordingProblem(path): what is wrong with the name, or nil.
static int native_recording_problem(lua_State *L) {
  lua_pushstring(L, video_check_name(luaL_checkstring(L, 1)) ? NULL : error_message());
  return 1;
}

static int native_record(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  VideoBox *box = class_new(L, &video_class, sizeof *box, 0);
  box->video = video_open(path);
  bind_ensure(L, box->video);
  return 1;
}

static int add_frame(lua_State *L) {
  const VideoBox *box = class_check(L, 1, &video_class);
  bind_ensure(L, !box->video || video_add(box->video, bind_check_canvas(L, 2)));
  return 0;
}

static int finish(lua_State *L) {
  VideoBox *box = class_check(L, 1, &video_class);
  Video *video = box->video;
  box->video = NULL;
  bind_ensure(L, video_close(video));
  return 0;
}

static int native_is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty((int)luaL_checkinteger(L, 1)));
  return 1;
}

void bind_open_window_files(lua_State *L) {
  static const luaL_Reg native[] = {{"saveStill", native_save_still},
                                    {"claimFile", native_claim_file},
                                    {"checkWritable", native_check_writable},
                                    {"recordingProblem", native_recording_problem},
                                    {"record", native_record},
                                    {"isTerminal", native_is_terminal},
                                    {NULL, NULL}};
  luaL_setfuncs(L, native, 0);
  class_extend(L, &window_class, NULL, (const luaL_Reg[]){{"record", record}, {NULL, NULL}});
  class_define(L, &video_class, (const luaL_Reg[]){{"__gc", finish}, {NULL, NULL}},
               (const luaL_Reg[]){{"add", add_frame}, {"finish", finish}, {NULL, NULL}});
}
