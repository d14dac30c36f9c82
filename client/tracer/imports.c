#include "client/tracer/imports.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct redirections {
    const struct redirection *all;
    size_t count;
};

static void *pointer(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object, Elf64_Word type) {
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

/* 0 if there is no such entry. */
static uintptr_t dynamic_value(const struct dl_phdr_info *object, Elf64_Sxword tag) {
    const Elf64_Phdr *segment = find_segment(object, PT_DYNAMIC);

    for (const Elf64_Dyn *entry = segment ? pointer(object->dlpi_addr + segment->p_vaddr) : NULL;
         entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The dynamic linker has made these addresses absolute, unless it could not write them. */
static const void *dynamic_table(const struct dl_phdr_info *object, Elf64_Sxword tag) {
    uintptr_t address = dynamic_value(object, tag);

    return pointer(address && address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

static bool is_data(const struct dl_phdr_info *object, Elf64_Addr offset) {
    for (const Elf64_Phdr *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz)
            return segment->p_flags & PF_W;
    return false;
}

/* The dynamic linker has made the pages of PT_GNU_RELRO read-only, except for a last partial one.
 */
static void write_slot(const struct dl_phdr_info *object, Elf64_Addr offset, any_function to) {
    const Elf64_Phdr *relro = find_segment(object, PT_GNU_RELRO);
    size_t page_bytes = (size_t)getpagesize();
    Elf64_Addr page = offset & -page_bytes;
    bool is_protected = relro && page >= (relro->p_vaddr & -page_bytes) &&
                        page < ((relro->p_vaddr + relro->p_memsz) & -page_bytes);

    if (is_protected &&
        mprotect(pointer(object->dlpi_addr + page), page_bytes, PROT_READ | PROT_WRITE) < 0)
        return;
    *(any_function *)pointer(object->dlpi_addr + offset) = to;
    if (is_protected)
        mprotect(pointer(object->dlpi_addr + page), page_bytes, PROT_READ);
}

static void redirect_table(const struct dl_phdr_info *object, Elf64_Sxword tag,
                           Elf64_Sxword size_tag, const struct redirections *redirections) {
    const Elf64_Rela *table = dynamic_table(object, tag);
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    size_t length = table && symbols && names ? dynamic_value(object, size_tag) / sizeof *table : 0;

    for (size_t i = 0; i < length; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];

        if (symbol == symbols || symbol->st_shndx != SHN_UNDEF || table[i].r_addend != 0 ||
            strncmp(names + symbol->st_name, "MPI_", strlen("MPI_")) != 0)
            continue;
        for (size_t k = 0; k < redirections->count; k++)
            if (strcmp(names + symbol->st_name, redirections->all[k].name) == 0 &&
                is_data(object, table[i].r_offset))
                write_slot(object, table[i].r_offset, redirections->all[k].to);
    }
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *redirections) {
    (void)size;
    redirect_table(object, DT_RELA, DT_RELASZ, redirections);
    if (dynamic_value(object, DT_PLTREL) == DT_RELA)
        redirect_table(object, DT_JMPREL, DT_PLTRELSZ, redirections);
    return 0;
}

void imports_redirect(const struct redirection *redirections, size_t count) {
    if (count > 0)
        dl_iterate_phdr(redirect_object, &(struct redirections){redirections, count});
}
