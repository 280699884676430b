/* Lets a binding have messages in its own words.
 *
 * A message's format puts braces around each term that another language would spell differently: "{'in'} gives {%s}".
 * A C program gets the text without the braces. A binding is asked for its own word, by the term itself, or by the key
 * of one that is written as "{key|term}". */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* A vocabulary is the binding's number for one set of words, such as those of one of its functions. A fault's record
 * has 8 bits for it. */
enum { WFI_VOCABULARIES = 256 };

/* Gives NULL to keep the term. It may change `key` and return a part of it. Any thread calls it, under any lock. */
typedef const char *wfi_translator(unsigned vocabulary, char *key);

/* Comes before any other use of the library. */
void wfi_set_translator(wfi_translator *translator);

/* The thread's, which starts as 0. */
unsigned wfi_vocabulary(void);
/* Gives the one that it replaces. */
unsigned wfi_use_vocabulary(unsigned vocabulary);

/* Whether the two fields are one argument to the user. */
bool wfi_are_named_alike(const char *field, const char *other_field);

/* Copies `text` with its braces as marks, which tell them from the braces in a format's arguments. */
void wfi_mark_terms(const char *text, char *marked, size_t capacity);
/* Replaces each marked term by its word. */
void wfi_translate_terms(char *marked, size_t capacity);
