//! TimSort, with the comparisons that V8 makes and in V8's order.
//!
//! Any stable sort agrees with V8 for a consistent comparator. Models also write `a > b ? 1 : -1` and `a > b`, and
//! subtract fields that are missing. What those give depends on the algorithm, down to how it gallops.

const SHORTEST_MERGE: usize = 64;
const WINS_TO_GALLOP: usize = 7;

/// A place in the unsorted list.
type Item = u32;

/// The order of `len` items. `less(a, b)` is whether the comparator gives a negative number for them.
pub fn order<E>(len: u32, less: impl FnMut(Item, Item) -> Result<bool, E>) -> Result<Vec<Item>, E> {
    let mut items: Vec<Item> = (0..len).collect();
    let mut sorter = Sorter { less, wins_needed: WINS_TO_GALLOP };
    let halvings = (0..).find(|shift| items.len() >> shift < SHORTEST_MERGE).unwrap_or_default();
    let shortest_run = items.len().div_ceil(1 << halvings);
    // The lengths of the sorted runs that end at `done`.
    let (mut runs, mut done) = (Vec::new(), 0);
    while done < items.len() {
        runs.push(sorter.next_run(&mut items[done..], shortest_run)?);
        done += runs[runs.len() - 1];
        while let Some(first) = next_merge(&runs, true) {
            sorter.merge_runs(&mut items[..done], &mut runs, first)?;
        }
    }
    while let Some(first) = next_merge(&runs, false) {
        sorter.merge_runs(&mut items, &mut runs, first)?;
    }
    Ok(items)
}

/// The first of two neighbouring runs to merge: to keep the stack balanced or, without `only_to_balance`, to empty it.
fn next_merge(runs: &[usize], only_to_balance: bool) -> Option<usize> {
    let n = runs.len().checked_sub(2)?;
    let outweighs = |at: usize| at < 2 || runs[at - 2] > runs[at - 1] + runs[at];
    if !only_to_balance || !outweighs(n + 1) || !outweighs(n) {
        Some(if n > 0 && runs[n - 1] < runs[n + 1] { n - 1 } else { n })
    } else {
        (runs[n] <= runs[n + 1]).then_some(n)
    }
}

struct Sorter<F> {
    less: F,
    wins_needed: usize,
}

impl<E, F: FnMut(Item, Item) -> Result<bool, E>> Sorter<F> {
    /// Sorts a prefix of at least `shortest` items, and gives its length.
    fn next_run(&mut self, items: &mut [Item], shortest: usize) -> Result<usize, E> {
        let mut len = items.len().min(2);
        if len == 2 {
            let descends = (self.less)(items[1], items[0])?;
            while len < items.len() && (self.less)(items[len], items[len - 1])? == descends {
                len += 1;
            }
            if descends {
                items[..len].reverse();
            }
        }
        while len < shortest.min(items.len()) {
            let place = bisect(0, len, |at| (self.less)(items[len], items[at]).map(|less| !less))?;
            items[place..=len].rotate_right(1);
            len += 1;
        }
        Ok(len)
    }

    /// How many of `run` go before `key`, searching outwards from `hint`. With `after_equals`, equal ones do too.
    fn gallop(&mut self, key: Item, run: &[Item], hint: usize, after_equals: bool) -> Result<usize, E> {
        let mut goes_before = |at: usize| match after_equals {
            true => (self.less)(key, run[at]).map(|less| !less),
            false => (self.less)(run[at], key),
        };
        let rightwards = goes_before(hint)?;
        let reach = if rightwards { run.len() - hint } else { hint + 1 };
        let (mut near, mut far) = (0, 1);
        while far < reach && goes_before(if rightwards { hint + far } else { hint - far })? == rightwards {
            (near, far) = (far, far * 2 + 1);
        }
        let far = far.min(reach);
        if rightwards {
            bisect(hint + near + 1, hint + far, goes_before)
        } else {
            bisect(hint + 1 - far, hint - near, goes_before)
        }
    }

    fn merge_runs(&mut self, items: &mut [Item], runs: &mut Vec<usize>, first: usize) -> Result<(), E> {
        let start = items.len() - runs[first..].iter().sum::<usize>();
        let middle = start + runs[first];
        let end = middle + runs.remove(first + 1);
        runs[first] = end - start;
        // Both ends may be in place already.
        let start = start + self.gallop(items[middle], &items[start..middle], 0, true)?;
        if start == middle {
            return Ok(());
        }
        let end = middle + self.gallop(items[middle - 1], &items[middle..end], end - middle - 1, false)?;
        if end > middle {
            let merged = self.merge(&items[start..middle], &items[middle..end])?;
            items[start..end].copy_from_slice(&merged);
        }
        Ok(())
    }

    /// Merges from the front if the left run is the shorter, else from the back.
    fn merge(&mut self, left: &[Item], right: &[Item]) -> Result<Vec<Item>, E> {
        let forwards = left.len() <= right.len();
        let mut out = Merged { items: Vec::with_capacity(left.len() + right.len()), runs: [left, right], forwards };
        // The trimming showed that the long run's outermost item comes out first, and the short run's innermost last.
        let (short, long) = if forwards { (0, 1) } else { (1, 0) };
        let is_over = |out: &Merged| out.runs[short].len() <= 1 || out.runs[long].is_empty();
        out.take(long, 1);
        'merging: while !is_over(&out) {
            let mut wins = [0; 2];
            while wins[0].max(wins[1]) < self.wins_needed {
                let winner = usize::from((self.less)(out.head(1), out.head(0))? == forwards);
                out.take(winner, 1);
                (wins[winner], wins[1 - winner]) = (wins[winner] + 1, 0);
                if is_over(&out) {
                    break 'merging;
                }
            }
            self.wins_needed += 1;
            wins = [WINS_TO_GALLOP; 2];
            while wins[0].max(wins[1]) >= WINS_TO_GALLOP {
                self.wins_needed = (self.wins_needed - 1).max(1);
                for (side, won) in wins.iter_mut().enumerate() {
                    let run = out.runs[side];
                    let before =
                        self.gallop(out.head(1 - side), run, if forwards { 0 } else { run.len() - 1 }, side == 0)?;
                    *won = if forwards { before } else { run.len() - before };
                    out.take(side, *won);
                    if !is_over(&out) {
                        out.take(1 - side, 1);
                    }
                    if is_over(&out) {
                        break 'merging;
                    }
                }
            }
            self.wins_needed += 1;
        }
        out.take(long, out.runs[long].len());
        out.take(short, out.runs[short].len());
        if !forwards {
            out.items.reverse();
        }
        Ok(out.items)
    }
}

/// A merge under way: what has come out, and what is left of the left and right runs.
struct Merged<'a> {
    items: Vec<Item>,
    runs: [&'a [Item]; 2],
    forwards: bool,
}

impl Merged<'_> {
    fn head(&self, side: usize) -> Item {
        self.runs[side][if self.forwards { 0 } else { self.runs[side].len() - 1 }]
    }

    fn take(&mut self, side: usize, count: usize) {
        for _ in 0..count {
            self.items.push(self.head(side));
            let run = self.runs[side];
            self.runs[side] = if self.forwards { &run[1..] } else { &run[..run.len() - 1] };
        }
    }
}

/// The first place in `low..high` for which `goes_before` is false.
fn bisect<E>(
    mut low: usize,
    mut high: usize,
    mut goes_before: impl FnMut(usize) -> Result<bool, E>,
) -> Result<usize, E> {
    while low < high {
        let middle = low + (high - low) / 2;
        if goes_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}
