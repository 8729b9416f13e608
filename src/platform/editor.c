#include "platform/editor.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/error.h"
#include "base/folders.h"
#include "base/memory.h"
#include "base/text.h"
#include "platform/editor_output.h"
#include "platform/wake.h"

enum { HISTORY_ENTRIES = 1000 };

static EditLine *editor;
static History *past;
static char *past_path;
static locale_t text_locale; // the editor's alone: Lua's patterns and numbers stay in the C locale
static Text line;

static const char *current_prompt;
static const EditorHooks *current_hooks;
static bool is_cancelled;
static int typed_ahead; // bytes that came before the prompt
static volatile sig_atomic_t was_resized, was_resumed;

static char *get_prompt(EditLine *unused) {
  (void)unused;
  return (char *)current_prompt;
}

static void on_terminal_change(int number) {
  *(number == SIGCONT ? &was_resumed : &was_resized) = true;
  wake_signal();
}

static void follow_terminal(void) {
  if (was_resized) el_resize(editor);
  if (was_resumed) { // after Ctrl-Z, the shell has set the terminal its own way
    el_set(editor, EL_PREP_TERM, 0);
    el_set(editor, EL_PREP_TERM, 1);
    el_set(editor, EL_REFRESH);
  }
  was_resized = was_resumed = false;
}

// How many rows the prompt and the text before the cursor have filled.
static int cursor_row(void) {
  struct winsize terminal = {0};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal);
  int width = terminal.ws_col > 0 ? terminal.ws_col : 80, cells = 0;
  for (const char *byte = current_prompt; *byte; byte++)
    cells += *byte == '\n' ? width - cells % width : (*byte & 0xC0) != 0x80;
  const LineInfoW *typed = el_wline(editor);
  for (const wchar_t *character = typed->buffer; character < typed->cursor; character++) {
    int shown = wcwidth(*character);
    cells += *character == '\n'   ? width - cells % width
             : *character == '\t' ? 8 - cells % width % 8
             : shown < 0          ? 2
                                  : shown;
  }
  return cells / width;
}

static bool wait_for_key(void) {
  while (!is_cancelled && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) <= 0) {
    editor_output_watch(cursor_row());
    uselocale(LC_GLOBAL_LOCALE);
    is_cancelled = current_hooks->wait(current_hooks->context);
    uselocale(text_locale);
    if (editor_output_settle()) el_set(editor, EL_REFRESH);
    follow_terminal();
  }
  return !is_cancelled;
}

static int read_character(EditLine *unused, wchar_t *character) {
  (void)unused;
  mbstate_t state = {0};
  while (wait_for_key()) {
    char byte;
    ssize_t count = read(STDIN_FILENO, &byte, 1);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    // A terminal that was not yet reading single keys has stored Ctrl-D as a zero.
    if (typed_ahead > 0 && typed_ahead-- && byte == '\0') byte = CTRL('D');
    size_t used = mbrtowc(character, &byte, 1, &state);
    if (used == (size_t)-1) state = (mbstate_t){0};
    if (used <= 1) return 1;
  }
  return 0;
}

static unsigned char complete(EditLine *unused, int key) {
  (void)unused, (void)key;
  const LineInfo *typed = el_line(editor);
  text_clear(&line);
  text_append_bytes(&line, typed->buffer, (size_t)(typed->cursor - typed->buffer));
  if (!text_string(&line)) return CC_ERROR;
  uselocale(LC_GLOBAL_LOCALE);
  const char *addition = current_hooks->complete(current_hooks->context, text_string(&line));
  uselocale(text_locale);
  if (!addition) return CC_REDISPLAY;
  return el_insertstr(editor, addition) == 0 ? CC_REFRESH : CC_REFRESH_BEEP;
}

// Gives the terminal back, also when a frame calls os.exit beside the prompt.
static void close_at_exit(void) {
  el_end(editor);
  history_end(past);
}

bool editor_open(const char *history_path) {
  text_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  if (!text_locale) text_locale = LC_GLOBAL_LOCALE;
  uselocale(text_locale);
  editor = el_init("gpuhost", stdin, stdout, stderr);
  past = history_init();
  if (editor && past) {
    HistEvent event;
    history(past, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(past, &event, H_SETUNIQUE, 1);
    past_path = history_path ? memory_duplicate_string(history_path) : NULL;
    if (past_path) history(past, &event, H_LOAD, past_path);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_PROMPT, get_prompt);
    el_set(editor, EL_HIST, history, past);
    el_wset(editor, EL_GETCFN, read_character);
    el_wset(editor, EL_ADDFN, L"complete", L"Complete a name", complete);
    static const char *const bindings[][2] = {
        {"^I", "complete"},           {"^R", "em-inc-search-prev"}, {"^W", "ed-delete-prev-word"},
        {"\\e[1;5C", "em-next-word"}, {"\\e[1;5D", "ed-prev-word"}, {"\\e[3~", "ed-delete-next-char"}};
    for (int i = 0; i < COUNT_OF(bindings); i++) el_set(editor, EL_BIND, bindings[i][0], bindings[i][1], NULL);
    el_source(editor, NULL);
    struct sigaction action = {.sa_handler = on_terminal_change, .sa_flags = SA_RESTART};
    sigaction(SIGCONT, &action, NULL);
    sigaction(SIGWINCH, &action, NULL);
    atexit(close_at_exit);
  }
  uselocale(LC_GLOBAL_LOCALE);
  return editor && past ? editor_output_open() : fail("cannot start the line editor");
}

const char *editor_read(const char *prompt, const EditorHooks *hooks, bool *cancelled) {
  current_prompt = prompt;
  current_hooks = hooks;
  is_cancelled = false;
  uselocale(text_locale);
  was_resumed = false;
  follow_terminal();
  el_set(editor, EL_PREP_TERM, 1); // before the prompt shows, so that what is typed at once is not echoed twice
  ioctl(STDIN_FILENO, FIONREAD, &typed_ahead);
  int length = 0;
  const char *typed = el_gets(editor, &length);
  uselocale(LC_GLOBAL_LOCALE);
  *cancelled = is_cancelled;
  if (!typed || length <= 0 || is_cancelled) return NULL;
  text_clear(&line);
  text_append_bytes(&line, typed, (size_t)length - (typed[length - 1] == '\n'));
  return text_string(&line);
}

void editor_remember(const char *entry) {
  HistEvent event;
  history(past, &event, H_ENTER, entry);
  if (!past_path) return;
  // The file is read again, so that prompts side by side all keep their entries.
  History *kept = history_init();
  if (!kept) return;
  history(kept, &event, H_SETSIZE, HISTORY_ENTRIES);
  history(kept, &event, H_SETUNIQUE, 1);
  history(kept, &event, H_LOAD, past_path);
  history(kept, &event, H_ENTER, entry);
  make_folders_for(past_path);
  history(kept, &event, H_SAVE, past_path);
  history_end(kept);
}
