/* A delegate plug-in that records its keys and values, and claims no operators. */
#include <stdlib.h>
#include <string.h>

char recorded[8192];
size_t recorded_size;
int times_prepared;

static int prepare(void *context, void *delegate) {
  (void)context, (void)delegate;
  times_prepared++;
  return 0;
}

static int record(const char *text) {
  size_t size = strlen(text) + 1;
  if (recorded_size + size > sizeof recorded) return 0;
  memcpy(recorded + recorded_size, text, size);
  recorded_size += size;
  return 1;
}

void *tflite_plugin_create_delegate(char **keys, char **values, size_t count,
                                    void (*report)(const char *)) {
  recorded_size = 0;
  for (size_t i = 0; i < count; i++) {
    /* Refused, as today's Arm NN refuses it. */
    if (!strcmp(keys[i], "reduce-fp32-to-bf16")) {
      if (report) report(keys[i]);
      return NULL;
    }
    if (!record(keys[i]) || !record(values[i])) return NULL;
  }
  /* A TfLiteDelegate, whose second member is Prepare. */
  void **delegate = calloc(16, sizeof *delegate);
  if (delegate) delegate[1] = (void *)prepare;
  return delegate;
}

void tflite_plugin_destroy_delegate(void *delegate) { free(delegate); }
