/* Loading from an anonymous file means that the bytes that were verified are the bytes that run, and that no directory
 * has to allow execution. */
#include "cpu/module.h"

#include "cpu/vector_math.h"
#include "cpu/views.h"
#include "support/locks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Given a path that it has seen, dlopen returns the earlier object, and descriptors' numbers recur. So the path spells
 * out the file's inode, which is unique while the object is mapped, in steps that lead nowhere: "./" and "/". */
static void add_unique_path(wfi_text *path, int descriptor, ino_t inode) {
    wfi_text_add(path, "/proc/self/fd/");
    for (; inode; inode /= 2)
        wfi_text_add(path, inode % 2 ? ".//" : "./");
    wfi_text_addf(path, "%d", descriptor);
}

static wf_status load_through(int descriptor, const wfi_text *binary, void **module) {
    for (size_t done = 0; done < binary->size;) {
        const ssize_t written = write(descriptor, binary->data + done, binary->size - done);
        if (written < 0 && errno != EINTR)
            return wfi_fail(WF_ERROR_SYSTEM, "cannot write a kernel to memory: %m");
        done += written < 0 ? 0 : (size_t)written;
    }
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return wfi_fail(WF_ERROR_SYSTEM, "cannot examine a kernel in memory: %m");
    wfi_text path = {0};
    add_unique_path(&path, descriptor, file.st_ino);
    wf_status status = wfi_text_status(&path);
    if (status == WF_OK) {
        wfi_lock_shared(WFI_LOADER_LOCK);
        *module = dlopen(path.data, RTLD_NOW | RTLD_LOCAL);
        wfi_unlock(WFI_LOADER_LOCK);
        if (!*module)
            status = wfi_fail(WF_ERROR_SYSTEM, "cannot load a kernel: %s", dlerror());
    }
    wfi_text_free(&path);
    return status;
}

/* A kernel calls the library through pointers that it exports. */
static void supply_imports(void *module) {
    wf_view_calls *calls = dlsym(module, "wf_library");
    if (calls)
        *calls = wfi_view_calls;
    void *routines = dlsym(module, "wf_vector_routines");
    if (routines)
        wfi_supply_vector_math(routines);
}

/* Clang reads some constants by masked loads. One whose mask is empty maps no page, and takes hundreds of cycles each
 * time that it meets an unmapped one. The constants lie before the dynamic section. This is only advice, so it may
 * fail. */
static void map_constants(void *module) {
#ifdef MADV_POPULATE_READ
    struct link_map *object;
    Dl_info place;
    if (dlinfo(module, RTLD_DI_LINKMAP, (void *)&object) == 0 && dladdr(object->l_ld, &place))
        madvise(place.dli_fbase, (size_t)((char *)object->l_ld - (char *)place.dli_fbase), MADV_POPULATE_READ);
#else
    (void)module;
#endif
}

wf_status wfi_module_load(const wfi_text *binary, void **module) {
    const int descriptor = memfd_create("warpfold", MFD_CLOEXEC);
    if (descriptor < 0)
        return wfi_fail(WF_ERROR_SYSTEM, "cannot load a kernel: memfd_create: %m");
    const wf_status status = load_through(descriptor, binary, module);
    close(descriptor);
    WFI_TRY(status);
    supply_imports(*module);
    map_constants(*module);
    return WF_OK;
}

void wfi_module_unload(void *module) {
    wfi_lock_shared(WFI_LOADER_LOCK);
    dlclose(module);
    wfi_unlock(WFI_LOADER_LOCK);
}

wf_status wfi_module_symbol(void *module, const char *name, void **address) {
    *address = dlsym(module, name);
    return *address ? WF_OK : wfi_fail(WF_ERROR_SYSTEM, "the compiled kernel lacks %s", name);
}
