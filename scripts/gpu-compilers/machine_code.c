// Preloaded beside AMD's stand-in. LLVM's listing leaves out where each branch goes, so this prints the machine code
// of every shader as the driver opens it.
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>

void *elf_memory(char *image, size_t size) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);
  const char *names = image + sections[header->e_shstrndx].sh_offset;
  for (int i = 0; i < header->e_shnum; i++) {
    if (strcmp(names + sections[i].sh_name, ".text") != 0) continue;
    const Elf64_Word *words = (const Elf64_Word *)(image + sections[i].sh_offset);
    flockfile(stderr);
    fputs("\nMachine code: ", stderr);
    for (size_t at = 0; at < sections[i].sh_size / sizeof *words; at++) fprintf(stderr, "%08x", words[at]);
    fputs("\n", stderr);
    funlockfile(stderr);
  }
  void *(*original)(char *, size_t) = dlsym(dlopen("libelf.so.1", RTLD_NOW), "elf_memory");
  return original(image, size);
}
