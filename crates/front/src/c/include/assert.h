/* Each inclusion looks at NDEBUG anew. */
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_func(__FILE__, __LINE__, __func__, #__VA_ARGS__))
#endif

__attribute__((__noreturn__)) void __assert_func(const char *, int, const char *, const char *);

#if __STDC_VERSION__ >= 201112L && !defined static_assert
#define static_assert _Static_assert
#endif
