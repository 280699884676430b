#include "describe/names.h"

#include <string.h>

bool wfi_is_keyword(const char *word, size_t length) {
    static const char keywords[] =
        " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl const const_cast "
        "constexpr continue decltype default delete do double dynamic_cast else enum explicit export extern false "
        "float "
        "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq "
        "private "
        "protected public register reinterpret_cast restrict return short signed sizeof static static_assert "
        "static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union "
        "unsigned using virtual void volatile while xor xor_eq ";
    char spaced[24] = " ";
    if (length + 2 > sizeof spaced)
        return false;
    memcpy(spaced + 1, word, length);
    spaced[length + 1] = ' ';
    return memmem(keywords, sizeof keywords - 1, spaced, length + 2) != NULL;
}

wf_status wfi_check_name(const char *what, const char *name) {
    if (!name)
        return wfi_refuse("the name of %s is NULL", what);
    const size_t length = strnlen(name, WF_MAX_NAME_BYTES + 1);
    if (length > WF_MAX_NAME_BYTES)
        return wfi_refuse("the name of %s is past the limit of %d bytes", what, WF_MAX_NAME_BYTES);
    if (!length || (name[0] >= '0' && name[0] <= '9') ||
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != length)
        return wfi_refuse("the name of %s, \"%s\", is not an identifier of ASCII letters, digits and _", what, name);
    if (wfi_is_keyword(name, length))
        return wfi_refuse("the name of %s, \"%s\", is a keyword of C or C++", what, name);
    return WF_OK;
}
