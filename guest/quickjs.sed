# Our changes to QuickJS, by line of quickjs.c in the rquickjs-sys version that build.sh names.

# QuickJS notes a position only at calls and a few kinds of statement, so `const c = a.b.c` fails "at" some earlier
# line. These note one at each variable, `.name` and `[key]`. Positions go in a side table, and cost nothing to run.
26595s/$/ emit_source_loc(s);/
27041s/^/emit_source_loc(s);/
27059s/^/emit_source_loc(s);/

# Memory comes straight from src/heap.rs, which keeps a block's size in the word before it.
1603s/^/void *errand_alloc(size_t), *errand_realloc(void *, size_t), errand_free(void *);/
1626s/ptr = .*/ptr = memset(errand_alloc(count * size), 0, count * size);/
1626,1706s/rt->mf\.js_malloc_usable_size(ptr)/(((const size_t *)ptr)[-1])/
1626,1706s/rt->mf\.js_malloc(s->opaque, /errand_alloc(/
1626,1706s/rt->mf\.js_\(realloc\|free\)(s->opaque, /errand_\1(/

# The host's ticks interrupt a program, so QuickJS need not count towards doing that itself.
8236s/if (.*)/if (0)/

# The hash of a number or an object hardly varies in the bits that choose its bucket, which made a Map of ids a list.
52142s/return .*/h ^= JS_TAG_FLOAT64; return (h ^ h >> 16) * 0x9e3779b1U >> 7;/
52148s/return h/return h * 0x9e3779b1U >> 7/

# A long string that was built by concatenation must hash as the same text does in one piece.
52118s/$/ tag = JS_TAG_STRING;/

# The shortcuts in src/additions.h.
17548s/^/#include "additions.h"/
17551,20400s/= JS_CallInternal(ctx,/= errand_call(ctx,/
17551,20400s/unlikely(p->is_exotic)/unlikely(errand_is_exotic(p, atom))/
17551,20400s/JS_GetPropertyInternal(ctx, obj, atom, sp\[-1\], false)/errand_get_named(ctx, obj, atom, sp[-1])/
19368,19390s/JS_GetPropertyValue(/errand_get_element(/
20070,20071s/js_strict_eq_slow/errand_strict_eq/
46064s/static/static ALWAYS_INLINE/
48372s/^/JSValue known = errand_flags(ctx, this_val); if (!JS_IsUndefined(known)) return known;/
