/* The connection to the asbru process. It knows nothing of Mesa. */

#ifndef ASBRU_WORKER_H
#define ASBRU_WORKER_H

/* Sends a request and returns the reply, which the caller frees. If there is none, it returns NULL
 * and sets *failure to the reason. Any thread may call it, and so may the child of a fork. */
char *asbru_ask(const char *request, const char **failure);

double asbru_seconds(void);

#endif
