// The one hash of bytes. It is the same in every process.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93U + 1;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length);
