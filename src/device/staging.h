// Carries data between the host and a GPU in parts, through host memory that both can reach. The host copies one part
// while the device moves another, and fences keep either from touching a part that the other is using.
#pragma once

#include "device/storage.h"

bool staging_upload(Storage *storage, size_t offset, size_t bytes, const void *data);
bool staging_download(const Download *downloads, int count);
