//! The functions of `host` that run in programs' loops. They use QuickJS's own calling convention, because
//! rquickjs's conversions cost more than the work.

use std::{cell::Cell, ffi::c_int};

use javy::quickjs::{
    Ctx, Object, Result, Value,
    qjs::{self, JSAtom, JSContext, JSValue},
};

use crate::collate::{self, DEFAULT_COLLATOR};

/// As many as an error's report shows, with some to spare for recursion.
const MOST_PLACES: usize = 5;
const PLAIN_DEPTH: c_int = 32;

type Native = unsafe extern "C" fn(*mut JSContext, JSValue, c_int, *mut JSValue) -> JSValue;

unsafe extern "C" {
    fn errand_is_plain(ctx: *mut JSContext, value: JSValue, depth: c_int) -> bool;
    fn errand_places(ctx: *mut JSContext, script: JSAtom, places: *mut c_int, room: usize) -> usize;
}

thread_local! {
    static SCRIPT: Cell<JSAtom> = const { Cell::new(0) };
    static ANY_LOCALE_COMPARE: Cell<JSValue> = const { Cell::new(qjs::JS_UNDEFINED) };
}

pub fn add<'js>(ctx: &Ctx<'js>, host: &Object<'js>) -> Result<()> {
    collate::prepare();
    let raw = ctx.as_raw().as_ptr();
    // SAFETY: the context is live.
    SCRIPT.set(unsafe { qjs::JS_NewAtom(raw, crate::bindings::SCRIPT.as_ptr()) });
    let functions: [(_, Native, _); 6] = [
        (c"collate", collate, 3),
        (c"localeCompare", locale_compare, 1),
        (c"setLocaleCompare", set_locale_compare, 1),
        (c"isPlain", is_plain, 1),
        (c"places", places, 0),
        (c"sort", sort, 3),
    ];
    for (name, function, count) in functions {
        // SAFETY: QuickJS pads a call's arguments to `count`, and no function reads further without looking at `argc`.
        let function = unsafe {
            let kind = qjs::JSCFunctionEnum_JS_CFUNC_generic;
            Value::from_raw(ctx.clone(), qjs::JS_NewCFunction2(raw, Some(function), name.as_ptr(), count, kind, 0))
        };
        host.set(&*name.to_string_lossy(), function)?;
    }
    Ok(())
}

fn integer(value: i32) -> JSValue {
    qjs::JS_MKVAL(qjs::JS_TAG_INT, value)
}

unsafe extern "C" fn collate(ctx: *mut JSContext, _: JSValue, _: c_int, argv: *mut JSValue) -> JSValue {
    // SAFETY: the prelude passes an id and two strings.
    unsafe {
        let ([id, a, b], mut collator) = (argv.cast::<[JSValue; 3]>().read(), 0);
        qjs::JS_ToInt32(ctx, &mut collator, id);
        integer(collate::compare(ctx, collator as u32, [a, b]))
    }
}

/// `a.localeCompare(b)` on two strings. Any other use goes to the prelude's function.
unsafe extern "C" fn locale_compare(ctx: *mut JSContext, this: JSValue, argc: c_int, argv: *mut JSValue) -> JSValue {
    // SAFETY: the arguments are QuickJS's own.
    unsafe {
        if argc == 1 && qjs::JS_IsString(this) && qjs::JS_IsString(*argv) {
            return integer(collate::compare(ctx, DEFAULT_COLLATOR, [this, *argv]));
        }
        qjs::JS_Call(ctx, ANY_LOCALE_COMPARE.get(), this, argc, argv)
    }
}

unsafe extern "C" fn set_locale_compare(ctx: *mut JSContext, _: JSValue, _: c_int, argv: *mut JSValue) -> JSValue {
    // SAFETY: the reference is kept for good.
    ANY_LOCALE_COMPARE.set(unsafe { qjs::JS_DupValue(ctx, *argv) });
    qjs::JS_UNDEFINED
}

/// Lets `JSON.stringify` do without a replacer, which is called for every value.
unsafe extern "C" fn is_plain(ctx: *mut JSContext, _: JSValue, _: c_int, argv: *mut JSValue) -> JSValue {
    // SAFETY: the value is only read.
    if unsafe { errand_is_plain(ctx, *argv, PLAIN_DEPTH) } { qjs::JS_TRUE } else { qjs::JS_FALSE }
}

/// Far cheaper than an `Error`, which writes its stack out as text.
unsafe extern "C" fn places(ctx: *mut JSContext, _: JSValue, _: c_int, _: *mut JSValue) -> JSValue {
    let mut places = [0; MOST_PLACES * 2];
    // SAFETY: it writes pairs, and no more than there is room for.
    unsafe {
        let count = errand_places(ctx, SCRIPT.get(), places.as_mut_ptr(), places.len());
        qjs::JS_NewArrayFrom(ctx, count as _, places.map(integer).as_ptr())
    }
}

/// Sorts the first items of an array, which is left as it was if the comparator throws.
unsafe extern "C" fn sort(ctx: *mut JSContext, _: JSValue, _: c_int, argv: *mut JSValue) -> JSValue {
    // SAFETY: the prelude passes an array, a length and a function. `items` holds a reference to each until the end.
    unsafe {
        let ([array, end, compare], mut len) = (argv.cast::<[JSValue; 3]>().read(), 0);
        qjs::JS_ToInt32(ctx, &mut len, end);
        let items = (0..len as u32).map(|index| qjs::JS_GetPropertyUint32(ctx, array, index));
        let items: Vec<_> = items.take_while(|it| !qjs::JS_IsException(*it)).collect();
        let less = |a: u32, b: u32| {
            let mut pair = [items[a as usize], items[b as usize]];
            let (answer, mut number) = (qjs::JS_Call(ctx, compare, qjs::JS_UNDEFINED, 2, pair.as_mut_ptr()), 0.);
            if qjs::JS_IsInt(answer) {
                return Ok(qjs::JS_VALUE_GET_INT(answer) < 0);
            }
            let failed = qjs::JS_IsException(answer) || qjs::JS_ToFloat64(ctx, &mut number, answer) < 0;
            qjs::JS_FreeValue(ctx, answer);
            if failed { Err(()) } else { Ok(number < 0.) }
        };
        let put = |(place, index)| {
            qjs::JS_SetPropertyUint32(ctx, array, place, qjs::JS_DupValue(ctx, items[index as usize])) >= 0
        };
        let is_sorted = items.len() == len as u32 as usize
            && crate::sort::order(len as u32, less).is_ok_and(|order| (0..).zip(order).all(put));
        items.iter().for_each(|item| qjs::JS_FreeValue(ctx, *item));
        if is_sorted { qjs::JS_UNDEFINED } else { qjs::JS_EXCEPTION }
    }
}
