// Usage: launch ROUTE PROGRAM ARGUMENT
// Clears the environment, and starts the program through the function ROUTE.
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int Argc, char **Argv) {
  char *Program = Argv[2], **Words = Argv + 2, Command[4096];
  char *Bare[] = {"LD_PRELOAD=", "TENSORLIFE_TRACE=", NULL};
  snprintf(Command, sizeof(Command), "LD_PRELOAD= '%s' '%s'", Program, Argv[3]);
  pid_t Child;
  clearenv();
#define ROUTE(Name, ...)                                                       \
  if (strcmp(Argv[1], #Name) == 0)                                             \
  Name(__VA_ARGS__)
  ROUTE(execv, Program, Words);
  ROUTE(execvp, Program, Words);
  ROUTE(execve, Program, Words, Bare);
  ROUTE(execvpe, Program, Words, Bare);
  ROUTE(execl, Program, Program, Argv[3], NULL);
  ROUTE(execlp, Program, Program, Argv[3], NULL);
  ROUTE(execle, Program, Program, Argv[3], NULL, Bare);
  ROUTE(fexecve, open(Program, O_RDONLY), Words, Bare);
  ROUTE(execveat, open("/", O_PATH), Program + 1, Words, Bare, 0);
  ROUTE(posix_spawn, &Child, Program, NULL, NULL, Words, NULL);
  ROUTE(posix_spawnp, &Child, Program, NULL, NULL, Words, Bare);
  ROUTE(system, Command);
  ROUTE(popen, Command, "w");
  if (strcmp(Argv[1], "vfork") == 0 && vfork() == 0)
    _exit(execve(Program, Words, Bare));
  wait(NULL);
}
