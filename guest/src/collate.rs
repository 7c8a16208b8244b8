//! Compares strings for sorting. Most pairs differ in a plain letter or digit, which is decided here without the host.

use javy::quickjs::qjs::{self, JSContext, JSValue};

use crate::imports;

/// The host always has this collator, that of en-US.
pub const DEFAULT_COLLATOR: u32 = 0;

/// CLDR's root order. The characters of one group differ only in case or accent.
const ORDER: &str = " |_|-|,|;|:|!|?|.|'|\"|(|)|[|]|{|}|@|*|/|\\|&|#|%|+|<|=|>|$|0|1|2|3|4|5|6|7|8|9|\
    aAàáâãäåÀÁÂÃÄÅ|bB|cCçÇ|dD|eEèéêëÈÉÊË|fF|gG|hH|iIìíîïÌÍÎÏ|jJ|kK|lL|mM|nNñÑ|oOòóôõöøÒÓÔÕÖØ|pP|qQ|rR|sS|tT|uUùúûüÙÚÛÜ|\
    vV|wW|xX|yYýÿÝ|zZ";

/// By Latin-1 character, its group's place, or 0 if the host has to be asked.
static RANKS: std::sync::LazyLock<[u8; 256]> = std::sync::LazyLock::new(|| {
    let mut ranks = [0; 256];
    ORDER.split('|').zip(1..).for_each(|(group, rank)| group.chars().for_each(|it| ranks[it as usize] = rank));
    ranks
});

unsafe extern "C" {
    fn errand_latin1(value: JSValue, len: *mut usize) -> *const u8;
}

/// So that the table is in the snapshot.
pub fn prepare() {
    std::sync::LazyLock::force(&RANKS);
}

fn by_letters(a: &[u8], b: &[u8]) -> Option<i32> {
    let ranks = &*RANKS;
    let rank = |it: &u8| Some(ranks[usize::from(*it)]).filter(|rank| *rank > 0);
    let mut is_same = true;
    for (x, y) in a.iter().zip(b) {
        match rank(x)?.cmp(&rank(y)?) {
            std::cmp::Ordering::Equal => is_same &= x == y,
            order => return Some(order as i32),
        }
    }
    match (a.get(b.len()), b.get(a.len())) {
        (None, None) => is_same.then_some(0),
        (Some(more), _) => rank(more).map(|_| 1),
        (_, Some(more)) => rank(more).map(|_| -1),
    }
}

/// # Safety
/// The context must be live, and both values strings.
pub unsafe fn compare(ctx: *mut JSContext, collator: u32, pair: [JSValue; 2]) -> i32 {
    // SAFETY: each pointer and length describe a string's characters, which last as long as it or until they are freed.
    unsafe {
        let [a, b] = pair.map(|value| {
            let mut len = 0;
            let start = errand_latin1(value, &mut len);
            (!start.is_null()).then(|| std::slice::from_raw_parts(start, len))
        });
        if let Some(order) = a.zip(b).filter(|_| collator == DEFAULT_COLLATOR).and_then(|(a, b)| by_letters(a, b)) {
            return order;
        }
        let [a, b] = pair.map(|value| {
            let mut len = 0;
            std::slice::from_raw_parts(qjs::JS_ToCStringLen2(ctx, &mut len, value, false).cast::<u8>(), len as usize)
        });
        let order = imports::collate(collator, a, b);
        [a, b].iter().for_each(|it| qjs::JS_FreeCString(ctx, it.as_ptr().cast()));
        order
    }
}
