/* Program memory is ordinary memory here, so reads of it are checked like any other. */
#pragma once
#include <inttypes.h>
#include <string.h>
#if __has_include(<avr/io.h>)
#include <avr/io.h>
#endif

#define PROGMEM
#define PGM_P const char *
#define PGM_VOID_P const void *
#define PSTR(text) (text)

#define pgm_read_byte(address) (*(const uint8_t *)(address))
#define pgm_read_word(address) (*(const uint16_t *)(address))
#define pgm_read_dword(address) (*(const uint32_t *)(address))
#define pgm_read_float(address) (*(const float *)(address))
#define pgm_read_ptr(address) (*(void *const *)(address))
#define pgm_read_byte_near pgm_read_byte
#define pgm_read_word_near pgm_read_word
#define pgm_read_dword_near pgm_read_dword
#define pgm_read_float_near pgm_read_float
#define pgm_read_ptr_near pgm_read_ptr
#define pgm_get_far_address(object) ((uint32_t)(uintptr_t)&(object))
#define pgm_read_byte_far(address) pgm_read_byte((uintptr_t)(address))
#define pgm_read_word_far(address) pgm_read_word((uintptr_t)(address))
#define pgm_read_dword_far(address) pgm_read_dword((uintptr_t)(address))
#define pgm_read_float_far(address) pgm_read_float((uintptr_t)(address))

#define memcpy_P memcpy
#define memcmp_P memcmp
#define strlen_P strlen
#define strnlen_P strnlen
#define strcpy_P strcpy
#define strncpy_P strncpy
#define strcat_P strcat
#define strncat_P strncat
#define strcmp_P strcmp
#define strncmp_P strncmp
#define strcasecmp_P strcasecmp
#define strncasecmp_P strncasecmp
#define strchr_P strchr
#define strstr_P strstr
