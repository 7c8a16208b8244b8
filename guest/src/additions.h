/* What needs QuickJS's private types. `quickjs.sed` includes this just before the interpreter, and the Rust beside it declares
   the functions that are not static. A call costs far more in Wasm than natively, so most of these only avoid some. */


#define ALWAYS_INLINE inline __attribute__((always_inline))
/* Skips the interpreter's large frame when the callee is built in. */
static ALWAYS_INLINE JSValue errand_call(JSContext *ctx, JSValueConst callee, JSValueConst receiver,
                                        JSValueConst new_target, int argc, JSValueConst *argv, int flags)
{
    if (JS_IsObject(callee) && JS_VALUE_GET_OBJ(callee)->class_id == JS_CLASS_C_FUNCTION)
        return js_call_c_function(ctx, callee, receiver, argc, argv, flags);
    return JS_CallInternal(ctx, callee, receiver, new_target, argc, argv, flags);
}

/* An array's only exotic properties are its elements, and these are numbers to the interpreter. */
static ALWAYS_INLINE bool errand_is_exotic(const JSObject *object, JSAtom name)
{
    return object->is_exotic && (object->class_id != JS_CLASS_ARRAY || __JS_AtomIsTaggedInt(name));
}

/* Finds a string's plain method or length at once. */
static ALWAYS_INLINE JSValue errand_get_named(JSContext *ctx, JSValueConst holder, JSAtom name, JSValueConst receiver)
{
    if (JS_VALUE_GET_TAG(holder) == JS_TAG_STRING && !__JS_AtomIsTaggedInt(name)) {
        if (name == JS_ATOM_length)
            return js_int32(JS_VALUE_GET_STRING(holder)->len);
        JSProperty *found;
        JSShapeProperty *place = find_own_property(&found, JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_STRING]), name);
        if (place && !(place->flags & JS_PROP_TMASK))
            return js_dup(found->u.value);
    }
    return JS_GetPropertyInternal(ctx, holder, name, receiver, false);
}

static ALWAYS_INLINE JSValue errand_get_element(JSContext *ctx, JSValueConst holder, JSValue key)
{
    if (JS_IsObject(holder) && JS_VALUE_GET_TAG(key) == JS_TAG_INT) {
        JSObject *array = JS_VALUE_GET_OBJ(holder);
        uint32_t index = JS_VALUE_GET_INT(key);
        if (array->class_id == JS_CLASS_ARRAY && index < array->u.array.count)
            return js_dup(array->u.array.u.values[index]);
    }
    return JS_GetPropertyValue(ctx, holder, key);
}

/* `===` or `!==` on the top two values of the stack. */
static ALWAYS_INLINE int errand_strict_eq(JSContext *ctx, JSValue *sp, bool negated)
{
    JSValue left = sp[-2], right = sp[-1];
    int tag = JS_VALUE_GET_TAG(right);
    bool same;
    if (tag == JS_TAG_UNDEFINED || tag == JS_TAG_NULL)
        same = JS_VALUE_GET_TAG(left) == tag;
    else if (tag == JS_TAG_STRING && JS_VALUE_GET_TAG(left) == tag)
        same = left == right || js_string_eq(JS_VALUE_GET_STRING(left), JS_VALUE_GET_STRING(right));
    else
        return js_strict_eq_slow(ctx, sp, negated);
    JS_FreeValue(ctx, left);
    JS_FreeValue(ctx, right);
    sp[-2] = js_bool(same != negated);
    return 0;
}

/* A plain object, which takes over the values. One with the same keys as a recent one takes its shape whole. */
JSValue errand_object(JSContext *ctx, size_t count, const JSAtom *keys, const JSValue *values)
{
    static JSShape *recent[64];
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = (hash + keys[i]) * 0x9e3779b1U;
    JSShape **shape = &recent[hash >> 26];
    bool fits = *shape && (size_t)(*shape)->prop_count == count;
    for (size_t i = 0; fits && i < count; i++)
        fits = (*shape)->prop[i].atom == keys[i];

    JSValue object = fits ? JS_NewObjectFromShape(ctx, js_dup_shape(*shape), JS_CLASS_OBJECT, NULL) : JS_NewObject(ctx);
    if (JS_IsException(object))
        abort(); /* Running out of memory is a trap, so nothing else can fail here. */
    JSObject *made = JS_VALUE_GET_OBJ(object);
    for (size_t i = 0; i < count; i++) {
        if (fits)
            made->prop[i].u.value = values[i];
        else
            JS_DefinePropertyValue(ctx, object, keys[i], values[i], JS_PROP_C_W_E);
    }
    /* QuickJS copies a hashed shape that is shared before it changes it. */
    if (!fits && made->shape->is_hashed) {
        js_free_shape_null(ctx->rt, *shape);
        *shape = js_dup_shape(made->shape);
    }
    return object;
}

/* A string's characters, or NULL unless it is a string that is kept as Latin-1. */
const uint8_t *errand_latin1(JSValueConst value, size_t *len)
{
    if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING || JS_VALUE_GET_STRING(value)->is_wide_char)
        return NULL;
    *len = JS_VALUE_GET_STRING(value)->len;
    return str8(JS_VALUE_GET_STRING(value));
}

/* Writes the line and column of each frame that is running in a script, innermost first. Gives how many it wrote. */
size_t errand_places(JSContext *ctx, JSAtom script, int *places, size_t room)
{
    size_t count = 0;
    for (JSStackFrame *frame = ctx->rt->current_stack_frame; frame && count < room; frame = frame->prev_frame) {
        JSObject *function = JS_VALUE_GET_OBJ(frame->cur_func);
        if (!js_class_has_bytecode(function->class_id) || !frame->cur_pc)
            continue;
        JSFunctionBytecode *code = function->u.func.function_bytecode;
        if (code->filename == script) {
            places[count] = find_line_num(ctx, code, frame->cur_pc - code->byte_code_buf - 1, &places[count + 1]);
            count += 2;
        }
    }
    return count;
}

/* Whether a value is only plain objects, arrays and what JSON holds as it is, to a depth. It runs no program's code. */
bool errand_is_plain(JSContext *ctx, JSValueConst value, int depth)
{
    int tag = JS_VALUE_GET_NORM_TAG(value);
    if (tag != JS_TAG_OBJECT)
        return tag == JS_TAG_FLOAT64 ? isfinite(JS_VALUE_GET_FLOAT64(value))
                                     : tag_is_string(tag) || tag == JS_TAG_INT || tag == JS_TAG_BOOL ||
                                           tag == JS_TAG_NULL || tag == JS_TAG_UNDEFINED;
    JSObject *object = JS_VALUE_GET_OBJ(value);
    bool is_array = object->class_id == JS_CLASS_ARRAY && object->fast_array;
    bool is_plain = depth > 0 && (is_array || object->class_id == JS_CLASS_OBJECT) &&
                    object->shape->proto == JS_VALUE_GET_OBJ(ctx->class_proto[object->class_id]);
    for (uint32_t i = 0; is_plain && is_array && i < object->u.array.count; i++)
        is_plain = errand_is_plain(ctx, object->u.array.u.values[i], depth - 1);
    for (int i = 0; is_plain && i < object->shape->prop_count; i++)
        is_plain = !(object->shape->prop[i].flags & JS_PROP_TMASK) &&
                   errand_is_plain(ctx, object->prop[i].u.value, depth - 1);
    return is_plain;
}

/* An ordinary regular expression's `flags`, or undefined. Every `replace` and `match` asks, which took eight getters. */
static JSValue errand_flags(JSContext *ctx, JSValueConst value)
{
    static const int masks[] = {LRE_FLAG_INDICES, LRE_FLAG_GLOBAL,  LRE_FLAG_IGNORECASE,   LRE_FLAG_MULTILINE,
                                LRE_FLAG_DOTALL,  LRE_FLAG_UNICODE, LRE_FLAG_UNICODE_SETS, LRE_FLAG_STICKY};
    JSObject *regexp = JS_VALUE_GET_OBJ(value);
    if (regexp->class_id != JS_CLASS_REGEXP || regexp->shape->prop_count != 1 ||
        regexp->shape->proto != JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_REGEXP]))
        return JS_UNDEFINED;
    int flags = lre_get_flags(str8(regexp->u.regexp.bytecode));
    char letters[countof(masks)];
    size_t count = 0;
    for (size_t i = 0; i < countof(masks); i++)
        if (flags & masks[i])
            letters[count++] = "dgimsuvy"[i];
    return JS_NewStringLen(ctx, letters, count);
}
