#include "base/cache.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

static Cache *caches;

void *cache_find(Cache *cache, const void *key, size_t key_bytes) {
  uint64_t hash = hash_bytes(0, key, key_bytes);
  for (CacheEntry *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
    if (entry->hash == hash && entry->key_bytes == key_bytes && memcmp(entry->key, key, key_bytes) == 0) {
      entry->used_at = ++cache->clock;
      return entry->value;
    }
  }
  return NULL;
}

static CacheEntry *vacate(Cache *cache) {
  if (cache->count < CACHE_CAPACITY) return &cache->entries[cache->count++];
  CacheEntry *oldest = cache->entries;
  for (int i = 1; i < cache->count; i++) {
    if (cache->entries[i].used_at < oldest->used_at) oldest = &cache->entries[i];
  }
  free(oldest->key);
  cache->release(oldest->value);
  return oldest;
}

bool cache_add(Cache *cache, const void *key, size_t key_bytes, void *value) {
  void *copy = memory_duplicate(key, key_bytes);
  if (!copy) {
    cache->release(value);
    return false;
  }
  if (cache->clock == 0) {
    cache->next = caches;
    caches = cache;
  }
  *vacate(cache) = (CacheEntry){hash_bytes(0, key, key_bytes), ++cache->clock, copy, value, key_bytes};
  return true;
}

void caches_age(void) {
  for (Cache *cache = caches; cache; cache = cache->next) {
    for (int i = cache->count - 1; i >= 0; i--) {
      CacheEntry *entry = &cache->entries[i];
      if (entry->used_at > cache->aged_at) continue;
      free(entry->key);
      cache->release(entry->value);
      *entry = cache->entries[--cache->count];
    }
    cache->aged_at = cache->clock;
  }
}
