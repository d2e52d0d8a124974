/* Starts one asbru process, on first use, and exchanges messages with it.
 *
 * This runs inside someone else's program, which must not notice: no signal, no child to wait for,
 * nothing on its standard streams, and no wait without a deadline.
 *
 * A message is its length, as four little-endian bytes, and then that much text. The worker speaks
 * first, with GREETING, and exits when the socket closes.
 */

#include "worker.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define GREETING "asbru 1"
#define LONGEST_REPLY (32u << 20)
/* Starting takes under a second on a PC. A board may first have to read Python from an SD card. */
#define START_SECONDS 15.0
#define DEFAULT_TIMEOUT_SECONDS 30.0
/* One bad shader costs a restart. This many in a row mean that the worker is broken. */
#define MOST_FAILURES 3
#define LAUNCH_STACK_BYTES (256 << 10)

static const char DIED[] = "the worker died";
static const char HUNG[] = "the worker did not answer in time";
static const char GARBLED[] = "the worker does not speak this driver's protocol";
static const char MISSING[] = "the worker could not be started";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
   int socket;
   ino_t inode;
   pid_t pid;
   unsigned failures;
   const char *last_failure;
} worker = {.socket = -1};

double
asbru_seconds(void)
{
   struct timespec now;
   clock_gettime(CLOCK_MONOTONIC, &now);
   return now.tv_sec + now.tv_nsec * 1e-9;
}

/* A program that closes every descriptor may have reused our number for a file of its own. */
static bool
is_connected(void)
{
   struct stat status;
   return worker.socket >= 0 && fstat(worker.socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
          status.st_ino == worker.inode;
}

/* The worker's end of the socket is open for just as long as its process id is its own. */
static bool
is_alive(void)
{
   struct pollfd state = {.fd = worker.socket};
   return is_connected() && poll(&state, 1, 0) == 0;
}

__attribute__((destructor)) static void
disconnect(void)
{
   if (is_connected())
      close(worker.socket);
   worker.socket = -1;
}

/* The child starts a worker of its own, if it needs one. Another thread may have held the lock. */
static void
after_fork_in_child(void)
{
   disconnect();
   pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void
watch_for_forks(void)
{
   pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* Returns NULL, or why not all the bytes were moved. */
static const char *
transfer(bool sending, char *bytes, size_t size, double deadline)
{
   while (size) {
      double left = deadline - asbru_seconds();
      struct pollfd ready = {.fd = worker.socket, .events = sending ? POLLOUT : POLLIN};
      if (left <= 0)
         return HUNG;
      if (poll(&ready, 1, left < 1 ? 1 + 1000 * left : 1000) <= 0)
         continue;

      ssize_t moved = sending ? send(worker.socket, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT)
                              : recv(worker.socket, bytes, size, MSG_DONTWAIT);
      if (moved < 0 && (errno == EINTR || errno == EAGAIN))
         continue;
      if (moved <= 0)
         return DIED;
      bytes += moved;
      size -= moved;
   }
   return NULL;
}

static const char *
send_message(const char *text, double deadline)
{
   uint32_t length = htole32(strlen(text));
   const char *failure = transfer(true, (char *)&length, sizeof(length), deadline);
   return failure ? failure : transfer(true, (char *)text, strlen(text), deadline);
}

static const char *
receive_message(char **text, double deadline)
{
   uint32_t length;
   const char *failure = transfer(false, (char *)&length, sizeof(length), deadline);
   if (failure)
      return failure;
   length = le32toh(length);
   if (length > LONGEST_REPLY || !(*text = calloc(length + 1, 1)))
      return GARBLED;
   return transfer(false, *text, length, deadline);
}

/* The application's libraries and its Python are not the worker's. */
static char **
clean_environment(void)
{
   size_t count = 0, kept = 0;
   while (environ && environ[count])
      count++;
   char **clean = calloc(count + 1, sizeof(*clean));
   for (size_t i = 0; clean && i < count; i++) {
      if (strncmp(environ[i], "LD_", 3) && strncmp(environ[i], "PYTHON", 6))
         clean[kept++] = environ[i];
   }
   return clean;
}

struct launch {
   char *arguments[3];
   char **environment;
   posix_spawn_file_actions_t files;
   posix_spawnattr_t attributes;
   pid_t pid;
};

static int
spawn_and_exit(void *data)
{
   struct launch *launch = data;
   if (posix_spawn(&launch->pid, launch->arguments[0], &launch->files, &launch->attributes,
                   launch->arguments, launch->environment))
      launch->pid = 0;
   return 0;
}

/* Returns the process id, or 0. The worker is started by a go-between that exits at once, and with
 * no SIGCHLD, so the application's own wait() never meets either of them. */
static pid_t
launch_worker(int socket)
{
   char *program = secure_getenv("ASBRU_WORKER");
   struct launch launch = {
      .arguments = {program ? program : ASBRU_COMMAND, "panfrost-worker"},
      .environment = clean_environment(),
   };
   sigset_t all, none, before;
   sigfillset(&all);
   sigemptyset(&none);
   posix_spawn_file_actions_init(&launch.files);
   posix_spawn_file_actions_adddup2(&launch.files, socket, STDIN_FILENO);
   posix_spawn_file_actions_adddup2(&launch.files, STDIN_FILENO, STDOUT_FILENO);
   posix_spawn_file_actions_addopen(&launch.files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
   posix_spawnattr_init(&launch.attributes);
   posix_spawnattr_setsigmask(&launch.attributes, &none);
   posix_spawnattr_setsigdefault(&launch.attributes, &all);
   posix_spawnattr_setflags(&launch.attributes,
                            POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

   char *stack = malloc(LAUNCH_STACK_BYTES);
   if (stack && launch.environment) {
      /* The go-between shares our memory, so the application's handlers must not run in it. */
      pthread_sigmask(SIG_SETMASK, &all, &before);
      pid_t between =
         clone(spawn_and_exit, stack + LAUNCH_STACK_BYTES, CLONE_VM | CLONE_VFORK, &launch);
      if (between > 0)
         waitpid(between, NULL, __WCLONE);
      pthread_sigmask(SIG_SETMASK, &before, NULL);
   }

   free(stack);
   free(launch.environment);
   posix_spawn_file_actions_destroy(&launch.files);
   posix_spawnattr_destroy(&launch.attributes);
   return launch.pid;
}

static const char *
start(double timeout)
{
   int ends[2];
   struct stat status = {0};
   disconnect();
   if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
      return MISSING;

   /* If the application has closed a standard stream, ours must not take its number. */
   worker.socket = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
   fstat(worker.socket, &status);
   worker.inode = status.st_ino;
   close(ends[0]);
   worker.pid = worker.socket >= 0 ? launch_worker(ends[1]) : 0;
   close(ends[1]);
   if (!worker.pid)
      return MISSING;

   char *greeting = NULL;
   double patience = timeout < START_SECONDS ? timeout : START_SECONDS;
   const char *failure = receive_message(&greeting, asbru_seconds() + patience);
   if (!failure && strcmp(greeting, GREETING))
      failure = GARBLED;
   free(greeting);
   return failure;
}

static const char *
exchange(const char *request, char **reply)
{
   const char *setting = secure_getenv("ASBRU_TIMEOUT");
   double timeout = setting && atoi(setting) > 0 ? atoi(setting) : DEFAULT_TIMEOUT_SECONDS;
   const char *failure = is_alive() ? NULL : start(timeout);
   if (failure) {
      worker.failures = MOST_FAILURES;
      return failure;
   }
   double deadline = asbru_seconds() + timeout;
   failure = send_message(request, deadline);
   return failure ? failure : receive_message(reply, deadline);
}

char *
asbru_ask(const char *request, const char **failure)
{
   char *reply = NULL;
   int cancellation;
   pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
   pthread_mutex_lock(&lock);

   if (worker.failures < MOST_FAILURES) {
      worker.last_failure = exchange(request, &reply);
      worker.failures = worker.last_failure ? worker.failures + 1 : 0;
   }
   *failure = worker.last_failure;
   if (*failure) {
      if (worker.pid && is_alive())
         kill(-worker.pid, SIGKILL);
      disconnect();
      free(reply);
      reply = NULL;
   }

   pthread_mutex_unlock(&lock);
   pthread_setcancelstate(cancellation, NULL);
   return reply;
}
