# Our one change to QuickJS, by line of quickjs.c in the rquickjs-sys version that build.sh names.
#
# QuickJS notes a position only at calls and a few kinds of statement, so `const c = a.b.c` fails "at" some earlier
# line. These note one at each variable, `.name` and `[key]`. Positions go in a side table, and cost nothing to run.
26595s/$/ emit_source_loc(s);/
27041s/^/emit_source_loc(s);/
27059s/^/emit_source_loc(s);/
