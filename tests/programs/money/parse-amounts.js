async () => {
  return ["1,200.50", " 42 ", "", "$5", "1e3", ".5", "5.", "0x1F", "12 USD", "1_000", "-0", "\u00a07", null].map((s) =>
    [Number(s), parseFloat(s), parseInt(s)].map(String),
  );
};
