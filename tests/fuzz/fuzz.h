/* The entry point of libFuzzer. Each C file of this directory is one target; see `run`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
